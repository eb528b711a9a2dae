#include "trainer/adapt/auto.h"

#include <iostream>

#include "common/base/status.h"
#include "common/frames/frame_loop.h"
#include "common/frames/frame_options.h"
#include "common/frames/outputs.h"
#include "trainer/commands/adapt_command.h"
#include "trainer/commands/commands.h"
#include "trainer/commands/model_command.h"
#include "trainer/commands/set_command.h"
#include "trainer/learn/draft.h"

namespace rbserve {
namespace {

struct Options {
  AutoOptions adapt;
  Destination destination;
  std::optional<std::string> from;
  std::string report;
};

absl::StatusOr<Outcome> Run(const Options& options) {
  const InjectOptions& inject = options.adapt.inject;
  const std::string& registry = options.destination.registry;
  RB_ASSIGN_OR_RETURN(const auto frames, ListFrames(inject.list, Needs::kReference));
  RB_RETURN_IF_ERROR(PrepareOutputs({options.report, inject.set.out},
                                    InputNames(inject.list, frames), inject.set.overwrite));
  RB_ASSIGN_OR_RETURN(const StoredModel from, FindStart(registry, options.from, options.adapt));
  RB_RETURN_IF_ERROR(options.destination.Prepare());

  RB_ASSIGN_OR_RETURN(AutoResult result, Adapt(from, options.adapt, registry));
  PrintCount(result.injected.frames, "frames");
  PrintCount(result.injected.written.real, "injections, as real");
  PrintCount(result.injected.written.bogus, "detections, marginal ones too, as bogus");
  PrintCount(result.injected.point_sources, "detections left out, because they may be real\n");
  if (result.comparison.empty()) {
    std::cout << "kept              " << from.id.Text() << ", as it is\n";
  } else {
    std::cout << "Held out: " << result.comparison << "\nbetter            "
              << (result.fine_tuned ? "the fine-tuned model"
                                    : from.id.Text() + ", with a threshold set on these frames")
              << '\n';
    WarnOfRoughThreshold(result.draft.manifest);
  }
  const std::string page = result.comparison.empty() ? "" : result.draft.files.at(kReportFile);
  RB_RETURN_IF_ERROR(PublishAndTell(options.destination, std::move(result.draft), std::cout));
  if (!options.report.empty() && !page.empty()) {
    RB_RETURN_IF_ERROR(WriteFile(options.report, page, inject.set.overwrite));
  }
  return OutcomeAfter(result.injected.frames_left_out);
}

Action Define(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  InjectOptions& inject = options->adapt.inject;
  AddFrameListOptions(app, inject.list);
  AddDestinationOptions(app, options->destination);
  options->destination.publish.by = SetBy::kAuto;
  AddAdaptOptions(app, options->adapt, options->from);
  app.add_option("--report", options->report, "A copy of the report that the version holds")
      ->type_name("FILE.html");
  app.add_option("--keep-set", inject.set.out, "Keep the training set, under this name")
      ->type_name("SET");
  AddOverwriteOption(app, inject.set.overwrite);
  return [options] { return Run(*options); };
}

}  // namespace

Command AutoCommand() {
  return {"auto", "Fit the built-in model to your own frames, with no labels, and publish it.",
          "rb-trainer auto --science science/*.fits --reference reference.fits --registry registry "
          "--name mine",
          Define};
}

}  // namespace rbserve
