#include "trainer/learn/recipes.h"

#include "common/base/status.h"
#include "common/model/network/backbones.h"
#include "trainer/learn/forest_learner.h"
#include "trainer/learn/network/network_recipes.h"

namespace rbserve {
namespace {

std::vector<Recipe> Recipes() {
  std::vector<Recipe> recipes = {{"cnn", RecipeFamily::kSmallNetwork, MakeCnnLearner},
                                 {"generic", RecipeFamily::kSmallNetwork, MakeGenericLearner},
                                 {"forest", RecipeFamily::kForest, MakeForestLearner},
                                 {"ann", RecipeFamily::kSmallNetwork, MakeAnnLearner}};
  for (const Backbone& backbone : Backbones()) {
    recipes.push_back({std::string(backbone.name), RecipeFamily::kBackbone, MakeBackboneLearner});
  }
  return recipes;
}

}  // namespace

std::vector<std::string> RecipeNames() {
  std::vector<std::string> names;
  for (const Recipe& recipe : Recipes()) names.push_back(recipe.name);
  return names;
}

absl::StatusOr<Recipe> FindRecipe(std::string_view name) {
  for (const Recipe& recipe : Recipes()) {
    if (recipe.name == name) return recipe;
  }
  return Invalid("there is no recipe ", name);
}

absl::StatusOr<Recipe> RecipeFor(const RecipeOptions& options) {
  if (options.from == nullptr) return FindRecipe(options.recipe);
  return Recipe{"fine-tune", RecipeFamily::kSmallNetwork, MakeFineTuningLearner};
}

}  // namespace rbserve
