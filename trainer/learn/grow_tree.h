#pragma once

#include <cstdint>

#include "common/base/random.h"
#include "common/model/forest/forest.h"
#include "trainer/learn/cut_search.h"

namespace rbserve {

struct TreeOptions {
  int features_per_split = 25;
  int min_leaf = 1;
};

// Breiman's tree: on a bootstrap sample of `rows`, each node takes the split with the least Gini
// impurity among a few random features, until the leaves are pure. `rows` must not be empty.
Tree GrowTree(const BinnedRows& data, absl::Span<const uint32_t> rows, const TreeOptions& options,
              Random& random);

}  // namespace rbserve
