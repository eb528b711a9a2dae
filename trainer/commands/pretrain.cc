#include "trainer/adapt/pretrain.h"

#include <iostream>

#include "common/base/status.h"
#include "common/kinds/device_option.h"
#include "trainer/commands/commands.h"
#include "trainer/commands/model_command.h"

namespace rbserve {
namespace {

struct Options {
  Destination destination;
  PretrainOptions pretrain;
};

absl::StatusOr<Outcome> Run(const Options& options) {
  RB_RETURN_IF_ERROR(options.destination.Prepare());
  RB_ASSIGN_OR_RETURN(Draft draft, Pretrain(options.pretrain, options.destination.registry));
  PrintFigures(draft.manifest);
  RB_RETURN_IF_ERROR(PublishAndTell(options.destination, std::move(draft), std::cout));
  return Outcome::kAllDone;
}

Action Define(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  RecipeOptions& settings = options->pretrain.train.settings;
  AddPublishOptions(app, options->destination, options->pretrain.train.fpr);
  app.add_option("--telescopes", options->pretrain.telescopes,
                 "How many to simulate; each takes about 1.2 MB of memory, and twice that of disk")
      ->check(Between(5, 100'000))
      ->capture_default_str();
  app.add_option("--epochs", settings.network.epochs, "The passes over their stamps")
      ->check(Between(1, 1000));
  AddSeedOption(app, settings.seed);
  AddThreadsOption(app, settings.threads);
  AddDeviceOption(app, settings.device);
  return [options] { return Run(*options); };
}

}  // namespace

Command PretrainCommand() {
  return {"pretrain", "Train a model on simulated telescopes alone, as the built-in one was.",
          "rb-trainer pretrain --registry models --name generic --seed 1", Define};
}

}  // namespace rbserve
