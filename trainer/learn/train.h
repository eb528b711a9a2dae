#pragma once

#include "common/registry/publish.h"
#include "trainer/learn/dataset.h"
#include "trainer/learn/recipe_options.h"

namespace rbserve {

struct TrainOptions {
  double fpr = 0.01;
  RecipeOptions settings;
  // Whether the figures count the rows that are no fair sample too, and so set no threshold.
  bool tests_every_row = false;
  double most_missed = 1;  // See SetThreshold.
};

struct Trained {
  Draft draft;
  RowList held_out;  // The rows that the draft's held-out file tells of, in its order.
};

// Splits, fits, sets the threshold and measures. The figures are in the draft's manifest.
absl::StatusOr<Trained> Train(const Dataset& data, const TrainOptions& options);

}  // namespace rbserve
