#include "trainer/sets/known_objects.h"

#include "common/base/status.h"
#include "common/frames/frame_loop.h"
#include "trainer/commands/commands.h"
#include "trainer/commands/set_command.h"

namespace rbserve {
namespace {

absl::StatusOr<Outcome> Run(const KnownObjectsOptions& options) {
  RB_ASSIGN_OR_RETURN(const KnownObjectsReport report, BuildKnownObjectsSet(options));
  PrintCount(report.listed, "known objects");
  PrintRemoved(report.listed - report.matched,
               absl::StrCat("repeated, or with no detection within ", options.match_radius, "\""));
  PrintRemoved(report.matched_in_one_exposure, "in only one exposure");
  PrintCount(report.written.real, "real\n");
  PrintCount(report.others, "other detections");
  PrintRemoved(report.others_in_one_exposure, "in only one exposure");
  PrintRemoved(report.near_variable, "near a known variable");
  PrintRemoved(report.near_object, "near a known object");
  PrintRemoved(report.others - report.others_in_one_exposure - report.near_variable -
                   report.near_object - report.written.bogus,
               "to leave one for each real row of their frame");
  PrintCount(report.written.bogus, "bogus\n");
  PrintWritten(options.set);
  return OutcomeAfter(report.frames_left_out);
}

Action Define(CLI::App& app) {
  const auto options = std::make_shared<KnownObjectsOptions>();
  AddFrameSetOptions(app, *options);
  app.add_option("--objects", options->objects,
                 "The known objects: frame, then ra and dec or x and y, and optionally magnitude")
      ->type_name("CSV")
      ->required();
  app.add_option("--variables", options->variables,
                 "Variable stars, which are never taken for bogus: ra and dec, or x and y in the "
                 "reference")
      ->type_name("CSV");
  app.add_option("--exposures", options->list.exposures,
                 "The exposures that the one science frame is a stack of; with --frames, use the "
                 "column exposures")
      ->type_name("FILE")
      ->excludes("--frames");
  const auto add_angle = [&](const char* name, auto& value, const char* description) {
    return app.add_option(name, value, description)
        ->type_name("ARCSEC")
        ->check(Between(1e-3, 3600));
  };
  add_angle("--match-radius", options->match_radius, "How near an object its detection must be")
      ->capture_default_str();
  add_angle("--variable-radius", options->variable_radius,
            "How far from variables and objects a bogus row must be")
      ->capture_default_str();
  add_angle("--pixel-scale", options->pixel_scale, "A pixel's side, for x and y with no WCS");
  return [options] { return Run(*options); };
}

}  // namespace

Command KnownObjectsCommand() {
  return {"known-objects", "Build a test set from known objects, such as minor planets.",
          "rb-trainer known-objects --science science/*.fits --reference reference.fits --objects "
          "asteroids.csv --out test.fits",
          Define};
}

}  // namespace rbserve
