#include <iostream>

#include "common/base/status.h"
#include "common/cli/console.h"
#include "trainer/adapt/fine_tune.h"
#include "trainer/commands/commands.h"
#include "trainer/commands/model_command.h"
#include "trainer/learn/recipes.h"

namespace rbserve {
namespace {

struct Options {
  std::vector<std::string> sets;
  std::optional<std::string> from;
  Destination destination;
  TrainOptions train;
};

absl::Status CheckOptionsApply(const CLI::App& app, const RecipeOptions& settings) {
  RB_ASSIGN_OR_RETURN(const Recipe recipe, FindRecipe(settings.recipe));
  const bool backbone = recipe.family == RecipeFamily::kBackbone;
  if (!backbone && !settings.network.weights.empty()) {
    return Invalid("--weights is for the backbones, and ", recipe.name, " starts from none");
  }
  const std::map<std::string, bool> applies = {{kForestGroup, !recipe.IsNetwork()},
                                               {kNetworkGroup, recipe.IsNetwork()},
                                               {kBackboneGroup, backbone}};
  for (const CLI::Option* option : app.get_options()) {
    const auto group = applies.find(option->get_group());
    if (option->count() == 0 || group == applies.end() || group->second) continue;
    Say(absl::StrCat(option->get_name(), " does not apply to --recipe ", recipe.name));
  }
  return absl::OkStatus();
}

absl::StatusOr<Trained> TrainOrTune(Dataset& data, const Options& options) {
  if (!options.from) return Train(data, options.train);
  const std::string& registry = options.destination.registry;
  RB_ASSIGN_OR_RETURN(const StoredModel from,
                      StoredModel::Find(registry, *options.from, options.train.settings.device));
  return FineTune(from, data, options.train, registry);
}

absl::StatusOr<Outcome> Run(const CLI::App& app, const Options& options) {
  RB_RETURN_IF_ERROR(CheckOptionsApply(app, options.train.settings));
  RB_RETURN_IF_ERROR(CheckModelName(options.destination.name));
  RB_ASSIGN_OR_RETURN(Dataset data, Dataset::Open(options.sets));
  RB_RETURN_IF_ERROR(options.destination.Prepare());
  RB_ASSIGN_OR_RETURN(Trained trained, TrainOrTune(data, options));
  PrintFigures(trained.draft.manifest);
  RB_RETURN_IF_ERROR(PublishAndTell(options.destination, std::move(trained.draft), std::cout));
  return Outcome::kAllDone;
}

Action Define(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  RecipeOptions& settings = options->train.settings;
  app.add_option("SET", options->sets, "Training sets")->type_name("")->required();
  app.add_option("--recipe", settings.recipe, "The kind of model")
      ->check(CLI::IsMember(RecipeNames()))
      ->capture_default_str();
  AddPublishOptions(app, options->destination, options->train.fpr);
  AddRecipeOptions(app, settings);
  app.add_option("--augmentation", settings.network.augmentation,
                 "By default, standard for cnn and else none")
      ->transform(OneOf(kAugmentationNames))
      ->type_name("NAME")
      ->group(kNetworkGroup);
  app.add_option("--batch-size", settings.network.batch_size,
                 "By default, 32 for a backbone and else 64")
      ->check(BatchSize())
      ->group(kNetworkGroup);
  app.add_option("--mode", settings.network.mode,
                 "By default transfer, which trains only a new head; fine-tune goes on from there")
      ->transform(OneOf(kModeNames))
      ->type_name("NAME")
      ->group(kBackboneGroup);
  CLI::Option* from =
      app.add_option("--from", options->from,
                     "In place of a recipe, fine-tune this network: the registry's, or generic")
          ->type_name("MODEL");
  for (const char* own : {"--recipe", "--size", "--mode", "--input-size", "--weights"}) {
    from->excludes(own);
  }
  return [options, &app] { return Run(app, *options); };
}

}  // namespace

Command TrainCommand() {
  return {"train", "Train a model, measure it, and publish it as a new version.",
          "rb-trainer train set.fits --recipe cnn --registry registry --name mine", Define};
}

}  // namespace rbserve
