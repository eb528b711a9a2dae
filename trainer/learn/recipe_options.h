#pragma once

#include <cstdint>

#include "common/image/input.h"
#include "trainer/learn/grow_tree.h"

namespace rbserve {

// Each recipe reads those that concern it.
struct RecipeOptions {
  int size = kPaperStampSize;
  int trees = 1000;
  bool flips = true;
  TreeOptions tree;
  uint64_t seed = 1;
  int threads = 1;
};

}  // namespace rbserve
