#include "trainer/sets/quick_build.h"

#include <algorithm>

#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/frames/assumptions.h"
#include "common/frames/frame_loop.h"
#include "common/frames/given_difference.h"
#include "common/sky/quality.h"
#include "trainer/sets/catalogue_cuts.h"
#include "trainer/sets/point_sources.h"

namespace rbserve {
namespace {

// A science frame, a difference, or both.
absl::StatusOr<SubtractedFrame> Load(FrameFiles files, Subtractor& subtractor,
                                     const FrameOptions& options) {
  SubtractedFrame frame;
  if (files.science.empty()) {
    RB_ASSIGN_OR_RETURN(frame.difference, ReadAndDetect(files, Plane::kDifference, options));
    RB_RETURN_IF_ERROR(About(files.difference, CheckDifference(frame.difference.found)));
    SettleZeroPoint({}, options, frame.difference);
    return frame;
  }
  if (!files.difference.empty()) files.reference.clear();
  if (files.difference.empty() && files.reference.empty()) {
    RB_ASSIGN_OR_RETURN(frame.science, ReadAndDetect(files, Plane::kScience, options));
  } else {
    RB_ASSIGN_OR_RETURN(frame, subtractor.Subtract(files));
  }
  RB_RETURN_IF_ERROR(CheckFitToTrainOn(files, frame.science.found));
  return frame;
}

void AddRows(const Frame& frame, const std::vector<Source>& sources, Plane role, int size,
             FrameRows& rows) {
  const bool real = role == Plane::kScience;
  for (const Source& source : sources) {
    rows.Add(MeasuredRow(real, source, frame.calibration, std::string(PlaneName(role))),
             real ? source.fwhm : kMissing, [&] {
               // One plane: a triplet would give the label away.
               Candidate stamps;
               stamps[Plane::kDifference] = Crop(frame.image, source.position, size);
               return stamps;
             });
  }
}

}  // namespace

absl::StatusOr<QuickBuildReport> QuickBuild(const QuickBuildOptions& options) {
  RB_ASSIGN_OR_RETURN(std::vector<FrameFiles> frames, ListFrames(options.list, Needs::kAnything));
  if (std::ranges::all_of(frames,
                          [](auto& f) { return f.difference.empty() && f.reference.empty(); })) {
    return Invalid("the bogus rows need differences; give --reference or --difference");
  }
  RB_ASSIGN_OR_RETURN(const auto builder,
                      SetBuilder::Create(options.set, InputNames(options.list, frames)));
  Subtractor subtractor(options.frames, options.threads, frames);
  RB_RETURN_IF_ERROR(subtractor.CheckSharedFiles(frames));
  if (!options.list.catalogue.empty()) {
    RB_RETURN_IF_ERROR(AssignCatalogue(frames, options.frames, subtractor.frames_at_once()));
  }

  QuickBuildReport report;
  std::mutex mutex;
  Assumptions assumptions;
  const auto add_frame = [&](size_t i) -> absl::Status {
    RB_ASSIGN_OR_RETURN(SubtractedFrame frame, Load(frames[i], subtractor, options.frames));
    const auto& [science, found] = frame.science;
    const bool has_science = !science.image.empty();
    // A frame is known by our own detections, whatever a catalogue lists.
    FrameRows rows(*builder, i, frames[i], has_science ? found : frame.difference.found,
                   options.seed);
    CatalogueUse listed{.sources = found.sources};
    if (!frames[i].catalogue.empty()) {
      RB_ASSIGN_OR_RETURN(listed, UseCatalogue(frames[i].catalogue, frame, options.frames,
                                               options.least_class_star));
    }
    if (listed.plane == Plane::kDifference) {
      frame.difference.found.sources = std::exchange(listed.sources, found.sources);
    }
    std::vector<Source> bogus = frame.difference.found.sources;
    if (frame.subtraction && !options.keep_point_sources) {
      RB_ASSIGN_OR_RETURN(const Psf psf, About(frames[i].science, Psf::Measure(found)));
      bogus = WithoutPointSources(frame, psf);
    }
    if (has_science) assumptions.Note(frame.science);
    CutCounts cuts;
    AddRows(science,
            SelectStars(std::move(listed.sources), frame.science, options.frames.min_area,
                        options.brightest_magnitude, cuts),
            Plane::kScience, options.set.stamp_size, rows);
    AddRows(frame.difference.frame, bogus, Plane::kDifference, options.set.stamp_size, rows);
    const std::scoped_lock lock(mutex);
    report.cuts += cuts;
    report.class_star_ignored += listed.class_star_ignored;
    report.point_sources += frame.difference.found.sources.size() - bogus.size();
    report.frames.real += has_science;
    report.frames.bogus += !frame.difference.frame.image.empty();
    return absl::OkStatus();
  };
  RB_ASSIGN_OR_RETURN(report.frames_left_out, ForEachFrame("detecting", frames.size(),
                                                           subtractor.frames_at_once(), add_frame));
  assumptions.Report("S/N counts the sky's noise alone",
                     "too bright means above 80% of saturation");

  if (report.class_star_ignored > 0) {
    Say(absl::StrCat(
        "CLASS_STAR calls the bright stars extended in ", report.class_star_ignored,
        " of the catalogues, so shapes were measured from the pixels there; check SEEING_FWHM"));
  }

  report.available = builder->offered();
  if (report.available.real == 0 || report.available.bogus == 0) {
    return Invalid("there is nothing to train on: ", report.frames.real,
                   " usable science frames gave ", report.available.real, " stars, and ",
                   report.frames.bogus, " usable differences gave ", report.available.bogus,
                   " detections");
  }
  RB_ASSIGN_OR_RETURN(const Tally written, builder->Commit(SetBuilder::Classes::kBalanced));
  report.per_class = written.real;
  return report;
}

}  // namespace rbserve
