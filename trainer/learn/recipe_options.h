#pragma once

#include <cstdint>

#include "trainer/learn/grow_tree.h"

namespace rbserve {

// Each recipe reads those that concern it.
struct RecipeOptions {
  int trees = 1000;
  TreeOptions tree;
  uint64_t seed = 1;
  int threads = 1;
};

}  // namespace rbserve
