#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "common/model/forest/forest.h"

namespace rbserve {

// Takes many walks down the trees together, without branches, so that their loads overlap, and
// drops each as it reaches a leaf. Safe to call from many threads.
//
// What it waits for is memory. So a node is one word, of 32 bits where the forest allows, and a
// tree is laid out level by level, with the nodes that every row visits side by side. Below the top
// of a large tree few rows share a node, and there each subtree lies together.
class WalkEngine {
 public:
  // A word, from the low bits up: the threshold, each child's kind (one of the leaves, or
  // kFirstNode), the feature, and how far on the first child that is a node lies. The other
  // follows.
  static constexpr int kKindShift = 8;
  static constexpr int kFeatureShift = 12;
  struct Trees {
    int features = 0;
    int feature_bits = 0;
    std::variant<std::vector<uint32_t>, std::vector<uint64_t>> words;
    std::vector<uint32_t> roots;
  };

  explicit WalkEngine(const Forest& forest);

  // `bins` has one row for each of `votes`.
  void CountRealVotes(const uint8_t* bins, absl::Span<int> votes) const;

  // For one row, in rough processor cycles.
  double Cost() const { return cost_; }

 private:
  template <typename Word>
  bool Pack(const Forest& forest);

  Trees trees_;
  double cost_ = 0;
};

}  // namespace rbserve
