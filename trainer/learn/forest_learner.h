#pragma once

#include <memory>

#include "trainer/learn/learner.h"
#include "trainer/learn/recipe_options.h"

namespace rbserve {

// The quick-build paper's forest, on equation 1 over the difference's central pixels.
// Reads the dataset once, and keeps one byte a feature.
absl::StatusOr<std::unique_ptr<Learner>> MakeForestLearner(const Dataset& data,
                                                           const RecipeOptions& options);

}  // namespace rbserve
