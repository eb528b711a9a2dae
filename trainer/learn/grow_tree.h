#pragma once

#include <cstdint>
#include <vector>

#include "common/base/random.h"
#include "common/model/forest/forest.h"

namespace rbserve {

// Binned features, one feature after another so that a split reads one stretch of memory.
struct BinnedRows {
  const uint8_t* Column(int feature) const { return &bins[feature * real.size()]; }

  int features = 0;
  std::vector<uint8_t> bins;
  std::vector<uint8_t> real;  // One for each row.
};

struct TreeOptions {
  int features_per_split = 25;
  int min_leaf = 1;
};

// Breiman's tree: on a bootstrap sample of `rows`, each node takes the split with the least Gini
// impurity among a few random features, until the leaves are pure. `rows` must not be empty.
Tree GrowTree(const BinnedRows& data, absl::Span<const uint32_t> rows, const TreeOptions& options,
              Random& random);

}  // namespace rbserve
