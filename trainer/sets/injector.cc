#include "trainer/sets/injector.h"

#include <numbers>

#include "absl/container/flat_hash_set.h"
#include "common/base/status.h"
#include "common/sky/point_index.h"

namespace rbserve {
namespace {

// In the Gaussian limit from 1,000 electrons on.
double PhotonNoise(double electrons, Random& random) {
  if (!(electrons > 0)) return 0;
  if (electrons > 1000) return Normal(random, std::sqrt(electrons));
  return std::poisson_distribution<int>(electrons)(random) - electrons;
}

}  // namespace

absl::StatusOr<Injector> Injector::Make(const SubtractedFrame& frame,
                                        const InjectorOptions& options, int stamp_size) {
  if (options.magnitudes && !frame.science.frame.calibration.zero_point) {
    return Invalid("--magnitudes needs a zero point; give --zero-point, or use --snr");
  }
  RB_ASSIGN_OR_RETURN(Psf psf, Psf::Measure(frame.science.found));
  return Injector(frame, options, std::move(psf), stamp_size);
}

Injector::Injector(const SubtractedFrame& frame, const InjectorOptions& options, Psf psf,
                   int stamp_size)
    : frame_(frame),
      options_(options),
      psf_(std::move(psf)),
      spacing_(std::max(stamp_size / 2.0, 3.0 * frame.science.found.fwhm) +
               2 * frame.science.found.fwhm),
      gain_(MeasureNoise(frame.science.frame.image, frame.science.found).gain) {
  // What the reference shows too is a star or a galaxy, and no cosmic ray.
  for (const Alignment::Match& match : frame.alignment->matches) {
    if ((match.science.flags & kSaturated) == 0) hosts_.push_back(match.science);
  }
}

Injection Injector::Propose(Random& random) const {
  const Image& image = frame_.science.frame.image;
  if (hosts_.empty() || !Chance(random, options_.hosted)) {
    return {
        {Uniform(random, 0.5, image.width() + 0.5), Uniform(random, 0.5, image.height() + 0.5)}};
  }
  const Source& host = hosts_[Pick(random, hosts_.size())];
  // Half flare at the host's centre, and half lie elsewhere in its light.
  const double spread = Pick(random, 2) == 0 ? 0.1 : std::sqrt(host.area / std::numbers::pi) / 2;
  return {.position = {host.position.x + Normal(random, spread),
                       host.position.y + Normal(random, spread)},
          .host = host.stellarity < 0.5 && host.fwhm > frame_.science.found.fwhm ? Host::kGalaxy
                                                                                 : Host::kStar};
}

std::vector<Injection> Injector::Place(size_t count, Random& random) const {
  std::vector<Injection> injections;
  absl::flat_hash_set<std::pair<int, int>> closed;
  const Image& difference = frame_.difference.frame.image;
  const size_t room = 1 + difference.pixels().size() / (9 * spacing_ * spacing_);
  for (size_t tries = 0; tries < 50 * room && injections.size() < std::min(count, room); ++tries) {
    const Injection injection = Propose(random);
    if (!difference.Covers(injection.position)) continue;
    const int column = injection.position.x / spacing_;
    const int row = injection.position.y / spacing_;
    if (closed.contains({column, row})) continue;
    for (int i = 0; i < 9; ++i) closed.emplace(column + i % 3 - 1, row + i / 3 - 1);
    injections.push_back(injection);
  }
  return injections;
}

void Injector::Draw(Injection& injection, Image& science, Random& random) const {
  const Image profile = psf_.Draw(injection.position);
  double sharpness = 0;
  for (const float share : profile.pixels()) sharpness += share * share;
  const double flux_error = frame_.difference.found.rms / std::sqrt(sharpness);
  if (const auto& range = options_.magnitudes) {
    const double zero_point = *frame_.science.frame.calibration.zero_point;
    injection.flux = std::pow(10, 0.4 * (zero_point - Uniform(random, (*range)[0], (*range)[1])));
  } else {
    injection.flux = flux_error * LogUniform(random, options_.snr[0], options_.snr[1]);
  }
  injection.snr = injection.flux / flux_error;

  const double ceiling = frame_.science.found.saturation.value_or(HUGE_VAL);
  const int left = NearestIndex(injection.position.x) - profile.width() / 2;
  const int bottom = NearestIndex(injection.position.y) - profile.height() / 2;
  for (int y = 0; y < profile.height(); ++y) {
    for (int x = 0; x < profile.width(); ++x) {
      if (!(science.OrMissing(left + x, bottom + y) < ceiling)) continue;
      float& pixel = science(left + x, bottom + y);
      const double light = injection.flux * profile(x, y);
      pixel = std::min(pixel + light + PhotonNoise(light * gain_, random) / gain_, 1.001 * ceiling);
    }
  }
}

absl::StatusOr<InjectedFrame> Injector::Inject(size_t count, const FrameOptions& detection,
                                               Random& random) const {
  InjectedFrame out{.science = frame_.science.frame.image, .injections = Place(count, random)};
  for (Injection& injection : out.injections) Draw(injection, out.science, random);
  RB_ASSIGN_OR_RETURN(DetectedFrame after, DetectIn({frame_.subtraction->Difference(out.science),
                                                     frame_.difference.frame.calibration},
                                                    Plane::kDifference, detection));

  const std::vector<Source>& before = frame_.difference.found.sources;
  const PointIndex old_detections(Positions(before));
  const PointIndex new_detections(Positions(after.found.sources));
  const double radius = std::max(2.0, 0.5 * frame_.science.found.fwhm);
  for (Injection& injection : out.injections) {
    const std::optional<size_t> found = new_detections.NearestWithin(injection.position, radius);
    if (!found) continue;
    // A residual that was there already, and outshines the injection, is still what was detected.
    const Source& detected = after.found.sources[*found];
    const std::optional<size_t> old = old_detections.NearestWithin(detected.position, radius);
    if (!old || before[*old].peak < 0.5 * detected.peak) injection.recovered = detected;
  }
  out.difference = std::move(after.frame.image);
  return out;
}

}  // namespace rbserve
