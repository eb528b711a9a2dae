#include "trainer/learn/train.h"

#include <iostream>

#include "absl/strings/str_format.h"
#include "common/base/files.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/cli/options.h"
#include "common/model/kinds.h"
#include "trainer/commands/commands.h"

namespace rbserve {
namespace {

struct Options {
  std::vector<std::string> sets;
  std::string registry;
  std::string name;
  bool promote = false;
  TrainOptions train;
};

void PrintFigures(const v1::Manifest& manifest) {
  const v1::Manifest::Split& split = manifest.split();
  const v1::Manifest::Figures& test = manifest.test();
  const char* by = split.group_parts() == 0    ? "region of sky"
                   : split.region_parts() == 0 ? "frame"
                                               : "frame and region of sky";
  std::cout << absl::StreamFormat(
      "trained on        %d rows\n"
      "measured on       %d real and %d bogus rows (%s by %s)\n"
      "AUC               %.4f\n"
      "figure of merit   %.1f%% missed at 1%% false positives\n"
      "threshold         %.4f, with %.1f%% missed and %.1f%% false positives\n",
      split.train_rows(), test.real_rows(), test.bogus_rows(), split.method(), by, test.auc(),
      100 * test.missed_at_1_percent(), manifest.threshold().value(),
      100 * test.missed_at_threshold(), 100 * test.false_positives_at_threshold());

  if (test.auc() < 0.9) {
    Say("this model hardly tells the classes apart; look at the set's stamps before you rely on "
        "it");
  }
  const v1::Manifest::Threshold& threshold = manifest.threshold();
  const double allowed = threshold.target_fpr() * threshold.bogus_rows();
  if (allowed < 10) {
    Say(absl::StrCat("the threshold is rough, because it rests on only ", threshold.bogus_rows(),
                     " bogus rows; build the set from more frames, of both kinds"));
  } else if (threshold.false_positives() > allowed + 1) {
    Say("even a threshold of 1 passes more than --fpr of the bogus rows; try more --trees");
  }
}

absl::StatusOr<Outcome> Run(const Options& options) {
  RB_RETURN_IF_ERROR(CheckModelName(options.name));
  RB_ASSIGN_OR_RETURN(const Dataset data, Dataset::Open(options.sets));
  // Before the training, not after it.
  RB_RETURN_IF_ERROR(MakeFolders(options.registry));
  RB_ASSIGN_OR_RETURN(const Draft draft, Train(data, options.train));
  RB_ASSIGN_OR_RETURN(const Published published,
                      Publish(options.registry, options.name, draft, DecodeModel, options.promote));
  PrintFigures(draft.manifest);
  const bool stable = published.stable == published.id.version;
  std::cout << "published         " << published.id.Text()
            << (stable ? ", labelled stable\n" : "\n");
  if (!stable) {
    Say(absl::StrCat("stable is still version ", published.stable,
                     "; to move it, run: rb-trainer label ", published.id.Text(),
                     " stable --registry DIR (or train with --promote)"));
  }
  return Outcome::kAllDone;
}

Action Define(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  RecipeOptions& settings = options->train.settings;
  app.add_option("SET", options->sets, "Training sets")->type_name("")->required();
  app.add_option("--recipe", options->train.recipe, "The kind of model")
      ->check(CLI::IsMember(RecipeNames()))
      ->required();
  app.add_option("--registry", options->registry, "The folder to publish to")
      ->type_name("DIR")
      ->required();
  app.add_option("--name", options->name, "The model's name")->required();
  app.add_flag("--promote", options->promote,
               "Label this version stable, even if it is not the first");
  app.add_option("--fpr", options->train.fpr, "The false-positive rate that sets the threshold")
      ->check(Between(1e-6, 0.5))
      ->capture_default_str();
  app.add_option(
         "--size", settings.size,
         "The side of the pixels that the model sees; below 21, the sky and the noise still "
         "come from 21")
      ->check(OddBetween(3, 101))
      ->capture_default_str();
  const auto add_count = [&](const char* name, int& value, int most, const char* description) {
    app.add_option(name, value, description)
        ->check(Between(1, most))
        ->capture_default_str()
        ->group("FOREST");
  };
  add_count("--trees", settings.trees, 100'000, "How many trees vote");
  add_count("--features-per-split", settings.tree.features_per_split, 441,
            "How many random pixels each split chooses among");
  add_count("--min-leaf", settings.tree.min_leaf, 1'000'000, "The fewest rows in a leaf");
  app.add_flag("!--no-flips", settings.flips,
               "Train on the stamps only as they are, as the paper does")
      ->group("FOREST");
  AddSeedOption(app, settings.seed);
  AddThreadsOption(app, settings.threads);
  return [options] { return Run(*options); };
}

}  // namespace

Command TrainCommand() {
  return {"train", "Train a model, measure it, and publish it as a new version.",
          "rb-trainer train set.fits --recipe forest --registry registry --name mine", Define};
}

}  // namespace rbserve
