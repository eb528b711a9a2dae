// The cnn-ensemble paper's experiment: a grid of models, the best for each augmentation, and the
// soft and the weighted vote of those.
#pragma once

#include <filesystem>

#include "common/registry/publish.h"
#include "trainer/learn/held_out.h"
#include "trainer/learn/train.h"

namespace rbserve {

struct StudyOptions {
  TrainOptions train;  // What every model shares.
  std::vector<std::string> recipes = {"cnn"};
  std::vector<BackboneMode> modes = {BackboneMode::kTransfer, BackboneMode::kFineTune};
  std::vector<int> batch_sizes = {64};
  std::vector<Augmentation> augmentations{kPaperAugmentations.begin(), kPaperAugmentations.end()};
  // Recipes that are measured with their own defaults, for comparison, and do not vote.
  std::vector<std::string> beside;
  std::filesystem::path work;
};

// A study's ensembles have this setting. It is the same whenever that study is run.
inline constexpr const char* kStudySetting = "study";

struct Study {
  struct Result {
    std::string name;
    std::vector<v1::Manifest::Figures> figures;  // Under each of kPaperAugmentations.
    std::optional<double> weight;                // In the weighted vote, if it is a member.
  };

  std::vector<Result> results;  // The last two are the ensembles'.
  Draft soft;
  Draft weighted;
};

// All the models share one split, and nothing is chosen or weighted on the rows that test it.
absl::StatusOr<Study> RunStudy(const Dataset& data, const StudyOptions& options);

}  // namespace rbserve
