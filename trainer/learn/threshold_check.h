#pragma once

#include "common/registry/publish.h"
#include "trainer/learn/plan.h"
#include "trainer/learn/recipe_options.h"

namespace rbserve {

// In cross-validation other models set the threshold. With very few rows, a network's scores can be
// on another scale than theirs, and it would then call nothing real. Fails if that is so.
absl::Status CheckThresholdFits(const Dataset& data, const Plan& plan, const Draft& draft,
                                const RecipeOptions& options);

}  // namespace rbserve
