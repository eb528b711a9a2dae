#include "trainer/sets/inject.h"

#include "common/base/status.h"
#include "common/frames/assumptions.h"
#include "common/frames/frame_loop.h"
#include "common/image/missing.h"
#include "common/sky/point_index.h"

namespace rbserve {
namespace {

constexpr size_t kPixelsPerInjection = 800;
constexpr std::array kOrigins = {"injection", "injection on star", "injection on galaxy"};

Candidate Reflected(Candidate stamps) {
  for (Image& stamp : stamps.stamps) stamp = Orient(stamp, kDiagonalReflection);
  return stamps;
}

void AddRealRows(const SubtractedFrame& frame, const InjectedFrame& injected,
                 const InjectOptions& options, FrameRows& rows) {
  const int size = options.set.stamp_size;
  for (const Injection& injection : injected.injections) {
    if (!injection.recovered) continue;
    // Centred where it was detected, as every stamp is that the model will score.
    const Position at = injection.recovered->position;
    const auto cut = [&] {
      return Candidate{{Crop(injected.science, at, size), Crop(frame.reference, at, size),
                        Crop(injected.difference, at, size)}};
    };
    const std::optional<double> magnitude =
        frame.science.frame.calibration.Magnitude(injection.flux);
    SetRow row{.real = true,
               .position = at,
               .snr = static_cast<float>(injection.snr),
               .magnitude = static_cast<float>(magnitude.value_or(NAN)),
               .origin = kOrigins[static_cast<int>(injection.host)]};
    rows.Add(row, frame.science.found.fwhm, cut);
    if (!options.reflect) continue;
    row.origin += ", reflected";
    rows.Add(row, kMissing, [&] { return Reflected(cut()); });
  }
}

// Other pipelines, and ours where saturation is unknown, leave what our mask hides: the cores of
// saturated stars, and stars cut off at an edge. A model that never saw them calls them real.
absl::Status AddUnmaskedRows(const SubtractedFrame& frame, const InjectOptions& options,
                             FrameRows& rows) {
  const Image science = MissingWhere(frame.science.frame.image, frame.reference);
  const Calibration& calibration = frame.difference.frame.calibration;
  RB_ASSIGN_OR_RETURN(
      const DetectedFrame unmasked,
      DetectIn(
          {frame.subtraction->Difference(science, Subtraction::Masking::kMissingOnly), calibration},
          Plane::kDifference, options.frames));
  const PointIndex have_rows(Positions(frame.difference.found.sources));
  const int size = options.set.stamp_size;
  for (const Source& source : unmasked.found.sources) {
    if (have_rows.NearestWithin(source.position, frame.science.found.fwhm / 3)) continue;
    rows.Add(MeasuredRow(false, source, calibration, kUnmaskedOrigin), kMissing, [&] {
      Candidate stamps = frame.Stamps(source.position, size);
      stamps[Plane::kDifference] = Crop(unmasked.frame.image, source.position, size);
      return stamps;
    });
  }
  return absl::OkStatus();
}

// Under the threshold lie the residuals that only just differ from a faint source, and a frame has
// many. One that already has a row is cut a little way off, as another detector might leave it.
absl::Status AddMarginalRows(const SubtractedFrame& frame, const Psf& psf,
                             const InjectOptions& options, size_t most, FrameRows& rows) {
  FrameOptions deeper = options.frames;
  deeper.difference_threshold *= 0.55;
  SubtractedFrame again = frame;
  RB_ASSIGN_OR_RETURN(again.difference,
                      DetectIn(frame.difference.frame, Plane::kDifference, deeper));
  std::vector<Source> sources = WithoutPointSources(again, psf, options.looks_real);
  const PointIndex have_rows(Positions(frame.difference.found.sources));
  Random& random = rows.random();
  std::ranges::shuffle(sources, random);
  for (Source source : absl::MakeSpan(sources).subspan(0, most)) {
    if (have_rows.NearestWithin(source.position, frame.science.found.fwhm / 2)) {
      const double distance = Uniform(random, 1.5, 8);
      const double angle = AnyAngle(random);
      source.position = {source.position.x + distance * std::cos(angle),
                         source.position.y + distance * std::sin(angle)};
    }
    if (!frame.difference.frame.image.Covers(source.position)) continue;
    rows.Add(MeasuredRow(false, source, frame.difference.frame.calibration, kMarginalOrigin),
             kMissing, [&] { return frame.Stamps(source.position, options.set.stamp_size); });
  }
  return absl::OkStatus();
}

struct FrameAccount {
  std::vector<Injection> injections;
  size_t point_sources = 0;
};

absl::StatusOr<FrameAccount> AddRows(const SubtractedFrame& frame, const InjectOptions& options,
                                     size_t frames, FrameRows& rows) {
  RB_ASSIGN_OR_RETURN(const Injector injector,
                      Injector::Make(frame, options.sources, options.set.stamp_size));
  const size_t by_area = std::clamp(frame.reference.pixels().size() / kPixelsPerInjection,
                                    options.least_in_all / frames, options.most_in_all / frames);
  const size_t wanted = options.per_frame.value_or(std::max<size_t>(by_area, 100));
  std::vector<Injection> all;
  // Injections must stand apart, so the frame is used again until it has had its share.
  while (all.size() < wanted) {
    RB_ASSIGN_OR_RETURN(const InjectedFrame injected,
                        injector.Inject(wanted - all.size(), options.frames, rows.random()));
    if (injected.injections.empty()) break;
    AddRealRows(frame, injected, options, rows);
    all.insert(all.end(), injected.injections.begin(), injected.injections.end());
  }
  // From before the injections, so that no fragment of one is called bogus.
  const std::vector<Source>& detected = frame.difference.found.sources;
  const std::vector<Source> bogus =
      options.keep_point_sources ? detected
                                 : WithoutPointSources(frame, injector.psf(), options.looks_real);
  for (const Source& source : bogus) {
    rows.Add(MeasuredRow(false, source, frame.difference.frame.calibration, "difference"), kMissing,
             [&] { return frame.Stamps(source.position, options.set.stamp_size); });
  }
  if (options.marginal) {
    RB_RETURN_IF_ERROR(AddMarginalRows(frame, injector.psf(), options, wanted, rows));
  }
  if (options.unmasked) RB_RETURN_IF_ERROR(AddUnmaskedRows(frame, options, rows));
  return FrameAccount{std::move(all), detected.size() - bogus.size()};
}

void Count(const Injection& injection, const Calibration& calibration, InjectReport& report) {
  report.all.Count(injection);
  report.by_host[injection.host].Count(injection);
  if (const std::optional<double> magnitude = calibration.Magnitude(injection.flux)) {
    report.by_magnitude[std::floor(*magnitude)].Count(injection);
  } else {
    report.by_snr[std::floor(std::log2(injection.snr / 5))].Count(injection);
  }
}

}  // namespace

absl::StatusOr<InjectReport> BuildInjectionSet(const InjectOptions& options) {
  RB_ASSIGN_OR_RETURN(std::vector<FrameFiles> frames, ListFrames(options.list, Needs::kReference));
  RB_ASSIGN_OR_RETURN(const auto builder,
                      SetBuilder::Create(options.set, InputNames(options.list, frames)));
  Subtractor subtractor(options.frames, options.threads, frames);
  RB_RETURN_IF_ERROR(subtractor.CheckSharedFiles(frames));

  InjectReport report;
  std::mutex mutex;
  Assumptions assumptions;
  const auto add_frame = [&](size_t i) -> absl::Status {
    frames[i].difference.clear();  // One that was made elsewhere holds no injections.
    RB_ASSIGN_OR_RETURN(const SubtractedFrame frame, subtractor.Subtract(frames[i]));
    RB_RETURN_IF_ERROR(CheckFitToTrainOn(frames[i], frame.science.found));
    FrameRows rows(*builder, i, frames[i], frame.science.found, options.seed);
    RB_ASSIGN_OR_RETURN(const FrameAccount account,
                        About(frames[i].science, AddRows(frame, options, frames.size(), rows)));
    assumptions.Note(frame.science);
    const std::scoped_lock lock(mutex);
    report.point_sources += account.point_sources;
    for (const Injection& one : account.injections)
      Count(one, frame.science.frame.calibration, report);
    return absl::OkStatus();
  };
  RB_ASSIGN_OR_RETURN(report.frames_left_out, ForEachFrame("injecting", frames.size(),
                                                           subtractor.frames_at_once(), add_frame));
  report.frames = frames.size() - report.frames_left_out;
  assumptions.Report("the injections' photon noise follows from the sky's", "");
  if (report.all.recovered == 0) {
    return Invalid("none of the ", report.all.injected,
                   " injections was recovered; make them brighter with --snr or --magnitudes");
  }
  RB_ASSIGN_OR_RETURN(report.written, builder->Commit(SetBuilder::Classes::kAsTheyCame));
  return report;
}

}  // namespace rbserve
