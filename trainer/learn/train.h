#pragma once

#include "common/registry/publish.h"
#include "trainer/learn/dataset.h"
#include "trainer/learn/recipe_options.h"

namespace rbserve {

struct TrainOptions {
  double fpr = 0.01;
  RecipeOptions settings;
};

// Splits, fits, sets the threshold and measures. The figures are in the draft's manifest.
absl::StatusOr<Draft> Train(const Dataset& data, const TrainOptions& options);

}  // namespace rbserve
