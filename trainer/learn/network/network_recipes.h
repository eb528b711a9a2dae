// Each network's input and schedule. docs/networks.md describes them.
#pragma once

#include <memory>

#include "trainer/learn/learner.h"
#include "trainer/learn/recipe_options.h"

namespace rbserve {

absl::StatusOr<std::unique_ptr<Learner>> MakeCnnLearner(const Dataset& data,
                                                        const RecipeOptions& options);

// The built-in model's, which is meant for a large simulated set.
absl::StatusOr<std::unique_ptr<Learner>> MakeGenericLearner(const Dataset& data,
                                                            const RecipeOptions& options);

// Goes on from the weights of `options.from`, which is a network.
absl::StatusOr<std::unique_ptr<Learner>> MakeFineTuningLearner(const Dataset& data,
                                                               const RecipeOptions& options);

absl::StatusOr<std::unique_ptr<Learner>> MakeAnnLearner(const Dataset& data,
                                                        const RecipeOptions& options);

// Fails if it cannot get the backbone's trained weights.
absl::StatusOr<std::unique_ptr<Learner>> MakeBackboneLearner(const Dataset& data,
                                                             const RecipeOptions& options);

}  // namespace rbserve
