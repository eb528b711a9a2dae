#include "trainer/sets/quick_build.h"

#include "common/base/status.h"
#include "common/frames/frame_loop.h"
#include "common/frames/frame_options.h"
#include "trainer/commands/commands.h"
#include "trainer/commands/set_command.h"

namespace rbserve {
namespace {

absl::StatusOr<Outcome> Run(const QuickBuildOptions& options) {
  RB_ASSIGN_OR_RETURN(const QuickBuildReport report, QuickBuild(options));
  PrintCount(report.cuts.detected,
             absl::StrCat("detections in ", report.frames.real, " science frames"));
  PrintRemoved(report.cuts.flagged, "flagged");
  PrintRemoved(report.cuts.fwhm_outliers, "outside the 0.3 to 99.7 percentiles of FWHM");
  PrintRemoved(report.cuts.not_point_like, "not point-like");
  if (report.cuts.too_small > 0) PrintRemoved(report.cuts.too_small, "under --min-area");
  PrintRemoved(report.cuts.too_bright, "too bright");
  PrintRemoved(report.available.real - report.per_class, "to balance the classes");
  PrintCount(report.per_class, "real\n");
  PrintCount(report.available.bogus + report.point_sources,
             absl::StrCat("detections in ", report.frames.bogus, " differences"));
  if (report.point_sources > 0) PrintRemoved(report.point_sources, "fit the PSF, and may be real");
  PrintRemoved(report.available.bogus - report.per_class, "to balance the classes");
  PrintCount(report.per_class, "bogus\n");
  PrintWritten(options.set);
  return OutcomeAfter(report.frames_left_out);
}

Action Define(CLI::App& app) {
  const auto options = std::make_shared<QuickBuildOptions>();
  AddFrameSetOptions(app, *options);
  AddPointSourcesOption(app, *options);
  app.add_option("--difference", options->list.difference,
                 "Differences of your own, in place of --reference; they need not pair with the "
                 "frames")
      ->type_name("FILE")
      ->excludes("--frames", "--reference");
  AddCatalogueOption(app, options->list);
  app.add_option("--min-class-star", options->least_class_star,
                 "The least CLASS_STAR of a star in a catalogue")
      ->check(Between(0, 1))
      ->capture_default_str();
  app.add_option("--brightest", options->brightest_magnitude,
                 "Leave out stars brighter than this magnitude, where the zero point is known")
      ->check(Between(-100, 100))
      ->capture_default_str();
  return [options] { return Run(*options); };
}

}  // namespace

Command QuickBuildCommand() {
  return {
      "quick-build", "Build a training set in which stars stand in for real sources.",
      "rb-trainer quick-build --science science/*.fits --reference reference.fits --out set.fits",
      Define};
}

}  // namespace rbserve
