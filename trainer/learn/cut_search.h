// The best cut of a tree's node, with a feature in each lane of the processor's vectors.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"

namespace rbserve {

struct BinnedRows {
  const uint8_t* Row(size_t row) const { return &bins[row * features]; }

  int features = 0;
  std::vector<uint8_t> bins;  // One row after another, so that a small node stays in the cache.
  std::vector<uint8_t> real;  // One for each row.
};

// A row of a bootstrap sample.
struct Drawn {
  uint32_t row;
  uint16_t draws;
  bool real;
};

struct DrawCounts {
  int all = 0;
  int real = 0;
};

// Keeps its scratch space between nodes. For one thread.
class CutSearch {
 public:
  static constexpr int kLanes = 32;
  template <typename T>
  using Lanes = std::array<T, kLanes>;
  // By class, bin and lane.
  using Histograms = std::array<std::array<Lanes<int>, 256>, 2>;

  struct Cuts {
    // In proportion to the fall in Gini impurity. Negative where the feature has no cut.
    Lanes<float> gain;
    Lanes<int> last_left_bin;
  };

  CutSearch(const BinnedRows& data, int min_leaf) : data_(data), min_leaf_(min_leaf) {}

  // For each of at most kLanes `features`. `total` is that of `node`.
  Cuts Best(absl::Span<const int> features, absl::Span<const Drawn> node, DrawCounts total);

 private:
  const BinnedRows& data_;
  int min_leaf_;
  alignas(64) Histograms histograms_{};  // All zero between calls.
};

}  // namespace rbserve
