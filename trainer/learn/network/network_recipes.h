// Each network's input and schedule. docs/networks.md describes them.
#pragma once

#include <memory>

#include "common/model/network/graph.h"
#include "trainer/learn/learner.h"
#include "trainer/learn/recipe_options.h"

namespace rbserve {

absl::StatusOr<std::unique_ptr<Learner>> MakeCnnLearner(const Dataset& data,
                                                        const RecipeOptions& options);

absl::StatusOr<std::unique_ptr<Learner>> MakeAnnLearner(const Dataset& data,
                                                        const RecipeOptions& options);

// Fails if it cannot get the backbone's trained weights.
absl::StatusOr<std::unique_ptr<Learner>> MakeBackboneLearner(const Dataset& data,
                                                             const RecipeOptions& options);

// The first of the top 30% of the convolutions.
int FirstFineTunedLayer(const Graph& graph);

}  // namespace rbserve
