#pragma once

#include <string>
#include <vector>

#include "common/registry/publish.h"
#include "trainer/learn/dataset.h"
#include "trainer/learn/recipe_options.h"

namespace rbserve {

struct TrainOptions {
  std::string recipe = "forest";
  double fpr = 0.01;
  RecipeOptions settings;
};

std::vector<std::string> RecipeNames();

// Splits, fits, sets the threshold and measures. The figures are in the draft's manifest.
absl::StatusOr<Draft> Train(const Dataset& data, const TrainOptions& options);

}  // namespace rbserve
