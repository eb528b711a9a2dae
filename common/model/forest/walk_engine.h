#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "common/model/forest/forest.h"

namespace rbserve {

// Scores a row at a time. It steps many trees down together, without branches, so that their loads
// overlap, and drops each as it reaches a leaf. Safe to call from many threads.
class WalkEngine {
 public:
  explicit WalkEngine(const Forest& forest);

  // `bins` has one row for each of `votes`.
  void CountRealVotes(const uint8_t* bins, absl::Span<int> votes) const;

  // For one row, in rough processor cycles.
  double Cost() const { return cost_; }

 private:
  struct Fork {
    std::array<uint32_t, 2> children;  // Leaves, or indices into `forks_`.
    uint16_t feature;
    uint8_t threshold;
  };

  int features_;
  std::vector<Fork> forks_;
  std::vector<uint32_t> roots_;
  double cost_ = 0;
};

}  // namespace rbserve
