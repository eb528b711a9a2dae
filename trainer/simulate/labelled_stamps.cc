#include "trainer/simulate/labelled_stamps.h"

#include <map>
#include <opencv2/imgproc.hpp>

#include "common/base/status.h"
#include "trainer/simulate/changes.h"
#include "trainer/simulate/squeeze.h"
#include "trainer/simulate/survey.h"

namespace rbserve {
namespace {

// Small, so that a set has many telescopes.
constexpr int kFrameSide = 224;
constexpr int kReadings = 2;
constexpr size_t kChangesEach = 60;
constexpr double kLeastSnr = 4.5;

struct Detection {
  Position position;
  bool is_dip = false;
};

// The exposure, with some real sources or with none.
struct Reading {
  std::vector<Change> changes;
  Image science;
  Image difference;
  std::vector<Detection> detections;
  double rms = 0;
};

absl::StatusOr<Reading> Read(const Survey::Night& night, std::vector<Change> changes,
                             const DetectOptions& options) {
  Reading reading{.science = night.exposure.Read(changes).image};
  reading.changes = std::move(changes);
  reading.difference = night.differencer.Difference(reading.science);
  for (const bool is_dip : {false, true}) {
    RB_ASSIGN_OR_RETURN(const Detections found,
                        Detect(is_dip ? Negated(reading.difference) : reading.difference, options));
    for (const Source& source : found.sources) {
      reading.detections.push_back({source.position, is_dip});
    }
    reading.rms = found.rms;
  }
  return reading;
}

// Sums of squares around a detection, in units of the sky's variance.
struct Power {
  double change = 0;    // Of what the real sources added.
  double residual = 0;  // Of what was there without them, less the sky's noise.
};

class Labeller {
 public:
  Labeller(const Survey& survey, Survey::Night& night, const Reading& quiet, int stamp_size)
      : survey_(survey),
        night_(night),
        quiet_(quiet),
        stamp_size_(stamp_size),
        reference_(night.differencer.reference()) {
    // Some surveys send the reference as it was after PSF matching.
    if (!Chance(night.random, 0.1)) return;
    cv::Mat pixels(kFrameSide, kFrameSide, CV_32F, reference_.pixels().data());
    const double sigma = Uniform(night.random, 0.3, 0.7) * night.exposure.fwhm() / kFwhmOverSigma;
    const int side = 2 * std::ceil(2.5 * sigma) + 1;
    cv::GaussianBlur(pixels.clone(), pixels, {side, side}, sigma);
  }

  // A real source counts only where it, and no residual, is what was detected.
  void AddReal(const Reading& reading) {
    for (const Change& change : reading.changes) {
      const Detection* nearest = nullptr;
      double least = std::max(1.5, 0.5 * night_.exposure.fwhm());
      for (const Detection& one : reading.detections) {
        const double distance = Distance(one.position, change.position);
        if (one.is_dip != (change.flux < 0) || distance > least) continue;
        nearest = &one;
        least = distance;
      }
      // A point on a trail is far more often a glint than a coincidence.
      if (nearest == nullptr || survey_.ArtefactAt(night_, change.position) == Artefact::kSatellite)
        continue;
      const Power power = PowerAt(nearest->position, reading);
      if (power.change < std::max(power.residual, kLeastSnr * kLeastSnr)) continue;
      Add(*nearest, reading,
          {.real = true,
           .snr = static_cast<float>(change.snr),
           .origin = std::string(change.kind)});
    }
  }

  // Found without the real sources, so that no fragment of one is bogus, and cut with them, so that
  // a real neighbour gives no label away. No kind may swamp the others.
  void AddBogus(const std::vector<Reading>& readings) {
    std::vector<Detection> detections = quiet_.detections;
    std::ranges::shuffle(detections, night_.random);
    std::map<std::string, int> counts;
    for (const Detection& one : detections) {
      if (one.is_dip && Chance(night_.random, 0.4)) continue;
      const Reading* reading = &readings[Pick(night_.random, readings.size())];
      const Power power = PowerAt(one.position, *reading);
      if (power.change > std::max(0.05 * power.residual, 1.0)) reading = &quiet_;
      const std::string kind = KindOf(one, power);
      if (++counts[kind] > (kind == "residual" ? 50 : kind == "noise" ? 25 : 14)) continue;
      Add(one, *reading, {.origin = kind});
    }
  }

  std::vector<LabelledStamp> Take() { return std::move(stamps_); }

 private:
  Power PowerAt(Position at, const Reading& reading) const {
    const int side = 2 * std::lround(std::max(2.0, night_.exposure.fwhm())) + 1;
    const Image with = Crop(reading.difference, at, side);
    const Image without = Crop(quiet_.difference, at, side);
    Power power;
    for (size_t i = 0; i < with.pixels().size(); ++i) {
      if (std::isnan(with.pixels()[i] + without.pixels()[i])) continue;
      power.change += std::pow((with.pixels()[i] - without.pixels()[i]) / quiet_.rms, 2);
      power.residual += std::pow(without.pixels()[i] / quiet_.rms, 2) - 1;
    }
    return power;
  }

  std::string KindOf(const Detection& one, const Power& power) const {
    if (const auto artefact = survey_.ArtefactAt(night_, one.position)) {
      return std::string(ArtefactName(*artefact));
    }
    return power.residual > 25 + 6 * night_.exposure.fwhm() ? "residual" : "noise";
  }

  void Add(const Detection& one, const Reading& reading, SetRow row) {
    // So small a frame has far more than a real one's share of its area near an edge.
    const auto [low, high] = std::minmax(one.position.x, one.position.y);
    const bool at_edge = std::min(low, kFrameSide + 1 - high) < stamp_size_ / 2.0 + 3;
    if (at_edge && Chance(night_.random, 0.7)) return;
    const auto cut = [&](const Image& image) { return Crop(image, one.position, stamp_size_); };
    Candidate stamps{{cut(reading.science), cut(reference_),
                      one.is_dip ? Negated(cut(reading.difference)) : cut(reading.difference)}};
    row.position = one.position;
    stamps_.push_back({std::move(row), std::move(stamps)});
  }

  const Survey& survey_;
  Survey::Night& night_;
  const Reading& quiet_;
  int stamp_size_;
  Image reference_;
  std::vector<LabelledStamp> stamps_;
};

}  // namespace

absl::StatusOr<std::vector<LabelledStamp>> SimulateStamps(uint64_t seed, int stamp_size) {
  const Survey survey({.size = kFrameSide, .seed = seed, .random_telescope = true});
  RB_ASSIGN_OR_RETURN(Survey::Night night, survey.Prepare(0));
  Random& random = night.random;
  // Surveys that filter with the PSF reach far below our default threshold.
  const DetectOptions detect{.threshold = static_cast<float>(LogUniform(random, 0.9, 2)),
                             .min_area = static_cast<int>(Uniform(random, 3, 6)),
                             .saturation = HUGE_VAL};
  RB_ASSIGN_OR_RETURN(const Reading quiet, Read(night, {}, detect));
  Labeller labeller(survey, night, quiet, stamp_size);
  std::vector<Reading> readings;
  for (int i = 0; i < kReadings; ++i) {
    const double spacing = 13 + 1.5 * night.exposure.fwhm();
    RB_ASSIGN_OR_RETURN(readings.emplace_back(),
                        Read(night,
                             DrawChanges(survey.telescope(), survey.field(), night.exposure,
                                         kChangesEach, spacing, random),
                             detect));
    labeller.AddReal(readings.back());
  }
  labeller.AddBogus(readings);
  std::vector<LabelledStamp> stamps = labeller.Take();
  if (Chance(random, 0.2)) {
    for (LabelledStamp& one : stamps) SqueezeToBytes(one.stamps, random);
  }
  return stamps;
}

}  // namespace rbserve
