#pragma once

#include <memory>
#include <string>
#include <vector>

#include "trainer/learn/learner.h"
#include "trainer/learn/recipe_options.h"

namespace rbserve {

enum class RecipeFamily { kForest, kSmallNetwork, kBackbone };

struct Recipe {
  bool IsNetwork() const { return family != RecipeFamily::kForest; }

  std::string name;
  RecipeFamily family;
  // The dataset outlives the learner.
  absl::StatusOr<std::unique_ptr<Learner>> (*make)(const Dataset&, const RecipeOptions&);
};

std::vector<std::string> RecipeNames();

absl::StatusOr<Recipe> FindRecipe(std::string_view name);

// The one that they name or, with a model to start from, fine-tuning.
absl::StatusOr<Recipe> RecipeFor(const RecipeOptions& options);

}  // namespace rbserve
