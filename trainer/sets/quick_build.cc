#include "trainer/sets/quick_build.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_format.h"
#include "common/base/parallel.h"
#include "common/base/random.h"
#include "common/base/statistics.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/formats/fits_images.h"
#include "common/sky/quality.h"
#include "trainer/sets/set_writer.h"

namespace rbserve {
namespace {

// What is remembered of a frame between the two passes.
struct FrameSummary {
  std::string name;
  Plane role;
  absl::Status status;
  Calibration calibration;
  std::optional<double> estimated_saturation;
  StarPattern pattern;
  CutCounts cuts;
  std::vector<Source> sources;
  size_t first_row = 0;
};

absl::StatusOr<std::vector<FrameSummary>> ListFrames(const QuickBuildOptions& options) {
  const auto identity = [](const std::string& name) {
    std::error_code ignored;
    return fs::weakly_canonical(fs::absolute(name, ignored), ignored);
  };
  const auto check = [&](const std::string& name) {
    if (identity(FitsName::Parse(name).path) != identity(options.out)) return absl::OkStatus();
    return Invalid(name, ": this is both an input and --out");
  };
  if (!options.frames.mask.empty()) RB_RETURN_IF_ERROR(check(options.frames.mask));
  std::vector<FrameSummary> frames;
  for (const Plane role : {Plane::kScience, Plane::kDifference}) {
    std::set<fs::path> seen;
    for (const std::string& name : role == Plane::kScience ? options.science : options.difference) {
      RB_RETURN_IF_ERROR(check(name));
      // Overlapping wildcards would put the same stamps on both sides of a split.
      if (seen.insert(identity(name)).second) frames.push_back({name, role});
    }
  }
  return frames;
}

absl::Status Summarise(const FrameReader& reader, const QuickBuildOptions& options,
                       FrameSummary& summary) {
  RB_ASSIGN_OR_RETURN(const DetectedFrame detected, reader.Detect(summary.name, summary.role));
  const Detections& found = detected.found;
  const bool science = summary.role == Plane::kScience;
  RB_RETURN_IF_ERROR(About(summary.name, science ? CheckScience(found, /*needed=*/5, /*snr=*/10)
                                                 : CheckDifference(found)));
  summary.calibration = detected.frame.calibration;
  if (science && !summary.calibration.saturation) summary.estimated_saturation = found.saturation;
  summary.pattern = MakeStarPattern(found.sources);
  summary.sources =
      science ? SelectStars(found, summary.calibration, options.brightest_magnitude, summary.cuts)
              : found.sources;
  summary.sources.shrink_to_fit();
  return absl::OkStatus();
}

void SayAssumptions(const std::vector<FrameSummary>& frames) {
  size_t no_gain = 0;
  size_t no_zero_point = 0;
  size_t unsaturated = 0;
  std::vector<float> estimates;
  for (const FrameSummary& frame : frames) {
    if (frame.role != Plane::kScience) continue;
    no_gain += !frame.calibration.gain;
    no_zero_point += !frame.calibration.zero_point;
    unsaturated += !frame.calibration.saturation && !frame.estimated_saturation;
    if (frame.estimated_saturation) estimates.push_back(*frame.estimated_saturation);
  }
  const auto say = [](size_t count, std::string_view lack, std::string_view assumption) {
    if (count == 0) return;
    Say(absl::StrCat("no ", lack, " for ", count, " science frame", count > 1 ? "s: " : ": ",
                     assumption));
  };
  say(no_gain, "--gain or GAIN", "S/N counts the sky's noise alone");
  if (!estimates.empty()) {
    say(estimates.size(), "--saturation or SATURATE",
        absl::StrFormat("assumed about %.5g, from flat-topped stars", Median(estimates)));
  }
  say(unsaturated, "--saturation or SATURATE", "no star is flat-topped, so assumed none saturates");
  say(no_zero_point, "--zero-point or MAGZP", "too bright means above 80% of saturation");
}

// Keeps `wanted` of one class's `available` sources, each as likely as any other.
void Subsample(std::vector<FrameSummary>& frames, Plane role, size_t available, size_t wanted,
               Random& random) {
  for (FrameSummary& frame : frames) {
    if (frame.role != role) continue;
    std::vector<Source> kept;
    for (const Source& source : frame.sources) {
      if (Pick(random, available--) >= wanted) continue;
      kept.push_back(source);
      --wanted;
    }
    frame.sources = std::move(kept);
  }
}

SetIndex MakeIndex(std::vector<FrameSummary>& frames, int stamp_size) {
  // One plane: a triplet would give the label away.
  SetIndex index{.planes = {Plane::kDifference}, .size = stamp_size};
  for (FrameSummary& frame : frames) {
    frame.first_row = index.rows.size();
    for (const Source& source : frame.sources) {
      index.rows.push_back({
          .real = frame.role == Plane::kScience,
          .group = static_cast<int>(index.groups.size()),
          .position = source.position,
          .snr = static_cast<float>(source.snr()),
          .magnitude = static_cast<float>(frame.calibration.Magnitude(source.flux).value_or(NAN)),
          .origin = std::string(PlaneName(frame.role)),
      });
    }
    index.groups.push_back({frame.name, frame.pattern});
  }
  return index;
}

absl::Status WriteSet(const FrameReader& reader, std::vector<FrameSummary>& frames,
                      const QuickBuildOptions& options) {
  RB_ASSIGN_OR_RETURN(
      const std::unique_ptr<SetWriter> writer,
      SetWriter::Create(options.out, MakeIndex(frames, options.stamp_size), options.overwrite));
  Progress progress("cutting stamps", frames.size());
  RB_RETURN_IF_ERROR(ParallelTry(frames.size(), options.threads, [&](size_t i) -> absl::Status {
    RB_ASSIGN_OR_RETURN(const Frame frame, reader.Read(frames[i].name, frames[i].role));
    size_t row = frames[i].first_row;
    for (const Source& source : frames[i].sources) {
      Candidate stamps;
      stamps[Plane::kDifference] = Crop(frame.image, source.position, options.stamp_size);
      RB_RETURN_IF_ERROR(writer->Write(row++, stamps));
    }
    progress.Advance();
    return absl::OkStatus();
  }));
  return writer->Commit();
}

}  // namespace

absl::StatusOr<QuickBuildReport> QuickBuild(const QuickBuildOptions& options) {
  RB_ASSIGN_OR_RETURN(std::vector<FrameSummary> frames, ListFrames(options));
  RB_RETURN_IF_ERROR(PrepareOutputFile(options.out, options.overwrite));
  RB_ASSIGN_OR_RETURN(const FrameReader reader, FrameReader::Make(options.frames));
  {
    Progress progress("detecting", frames.size());
    ParallelFor(frames.size(), options.threads, [&](size_t i) {
      frames[i].status = Summarise(reader, options, frames[i]);
      if (!frames[i].status.ok()) Say(absl::StrCat("left out ", frames[i].status.message()));
      progress.Advance();
    });
  }

  QuickBuildReport report;
  report.frames_left_out =
      std::erase_if(frames, [](const auto& frame) { return !frame.status.ok(); });
  SayAssumptions(frames);
  for (const FrameSummary& frame : frames) {
    QuickBuildReport::Class& own = frame.role == Plane::kScience ? report.real : report.bogus;
    ++own.frames;
    own.available += frame.sources.size();
    report.cuts += frame.cuts;
  }
  report.per_class =
      std::min({report.real.available, report.bogus.available, options.max_per_class});
  if (report.per_class == 0) {
    return Invalid("there is nothing to train on: ", report.real.frames,
                   " usable science frames gave ", report.real.available, " stars, and ",
                   report.bogus.frames, " usable differences gave ", report.bogus.available,
                   " detections");
  }
  Random random = MakeRandom(options.seed);
  Subsample(frames, Plane::kScience, report.real.available, report.per_class, random);
  Subsample(frames, Plane::kDifference, report.bogus.available, report.per_class, random);
  std::erase_if(frames, [](const FrameSummary& frame) { return frame.sources.empty(); });
  RB_RETURN_IF_ERROR(WriteSet(reader, frames, options));
  return report;
}

}  // namespace rbserve
