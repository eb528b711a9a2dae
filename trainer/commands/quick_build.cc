#include "trainer/sets/quick_build.h"

#include <iostream>

#include "absl/strings/str_format.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/frames/frame_options.h"
#include "trainer/commands/commands.h"

namespace rbserve {
namespace {

void Print(const QuickBuildReport& report, const std::string& out) {
  const auto line = [](int64_t count, std::string_view what) {
    std::cout << absl::StreamFormat("%9d  %s\n", count, what);
  };
  const auto removed = [&](int64_t count, std::string_view why) { line(-count, why); };
  line(report.cuts.detected, absl::StrCat("detections in ", report.real.frames, " science frames"));
  removed(report.cuts.flagged, "flagged");
  removed(report.cuts.fwhm_outliers, "outside the 0.3 to 99.7 percentiles of FWHM");
  removed(report.cuts.not_point_like, "not point-like");
  removed(report.cuts.too_bright, "too bright");
  removed(report.real.available - report.per_class, "to balance the classes");
  line(report.per_class, "real\n");
  line(report.bogus.available, absl::StrCat("detections in ", report.bogus.frames, " differences"));
  removed(report.bogus.available - report.per_class, "to balance the classes");
  line(report.per_class, "bogus\n");
  std::cout << "wrote " << Printable(out) << '\n';
}

absl::StatusOr<Outcome> Run(const QuickBuildOptions& options) {
  if (options.stamp_size % 2 == 0) return Invalid("--stamp-size must be odd, to have a centre");
  RB_ASSIGN_OR_RETURN(const QuickBuildReport report, QuickBuild(options));
  Print(report, options.out);
  if (report.frames_left_out == 0) return Outcome::kAllDone;
  Say(absl::StrCat("frames left out: ", report.frames_left_out));
  return Outcome::kSomeFailed;
}

Action Define(CLI::App& app) {
  const auto options = std::make_shared<QuickBuildOptions>();
  app.add_option("--science", options->science, "Frames whose stars stand in for real transients")
      ->type_name("FILE")
      ->required();
  app.add_option("--difference", options->difference,
                 "Differences, whose detections are bogus; they need not pair with the frames")
      ->type_name("FILE")
      ->required();
  app.add_option("--out", options->out, "The training set to write")->type_name("SET")->required();
  AddOverwriteOption(app, options->overwrite);
  app.add_option("--brightest", options->brightest_magnitude,
                 "Leave out stars brighter than this magnitude, where the zero point is known")
      ->check(Between(-100, 100))
      ->capture_default_str();
  app.add_option("--stamp-size", options->stamp_size, "The stamps' side in pixels")
      ->check(Between(21, 511))
      ->capture_default_str();
  app.add_option("--max-per-class", options->max_per_class, "The most rows of each class")
      ->check(Between(1, 1e9))
      ->capture_default_str();
  AddSeedOption(app, options->seed);
  AddThreadsOption(app, options->threads);
  AddFrameOptions(app, options->frames);
  return [options] { return Run(*options); };
}

}  // namespace

Command QuickBuildCommand() {
  return {"quick-build", "Build a training set from frames and differences, with no labels.",
          "rb-trainer quick-build --science science/*.fits --difference difference/*.fits --out "
          "set.fits",
          Define};
}

}  // namespace rbserve
