#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "common/model/forest/forest.h"

namespace rbserve {

// Scores a row at a time. It steps many trees down together, without branches, so that their loads
// overlap, and drops each as it reaches a leaf. Safe to call from many threads.
//
// What it waits for is memory. So a node is one word, of 32 bits where the forest allows, and a
// tree is laid out level by level, with the nodes that every row visits side by side.
class WalkEngine {
 public:
  explicit WalkEngine(const Forest& forest);

  // `bins` has one row for each of `votes`.
  void CountRealVotes(const uint8_t* bins, absl::Span<int> votes) const;

  // For one row, in rough processor cycles.
  double Cost() const { return cost_; }

 private:
  template <typename Word>
  bool Pack(const Forest& forest);
  template <typename Word>
  void Walk(const std::vector<Word>& words, const uint8_t* bins, absl::Span<int> votes) const;

  int features_;
  int feature_bits_;
  // From the low bits up: the threshold, each child's kind, the feature, and how far on the first
  // child that is a node lies. The other follows it.
  std::variant<std::vector<uint32_t>, std::vector<uint64_t>> words_;
  std::vector<uint32_t> roots_;
  double cost_ = 0;
};

}  // namespace rbserve
