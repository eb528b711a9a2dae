#pragma once

#include <cstdint>
#include <vector>

#include "common/model/forest/forest.h"

namespace rbserve {

// Scores a block of rows with one bit for each row, and no branches.
//
// Trees share most of their tests, so each distinct (feature, threshold) is compared once, which
// gives a mask of the rows that go left. A subtree is then the mask of the rows that it calls real,
// and a node is one select: `test ? left : right`. The cost follows the forest's size and is the
// same for a full block as for one row. Safe to call from many threads.
class MaskEngine {
 public:
  static constexpr size_t kBlockRows = 512;

  struct Test {
    uint16_t feature;
    uint8_t threshold;
  };
  // Slots 0 and 1 hold the leaves' masks, and the rest are a stack of finished subtrees.
  struct Step {
    uint32_t test;
    uint8_t left;
    uint8_t right;
    uint8_t out;
  };
  struct Program {
    int features = 0;
    std::vector<Test> tests;
    std::vector<Step> steps;
    std::vector<uint32_t> tree_sizes;
  };

  explicit MaskEngine(const Forest& forest);

  // `bins` has one row for each of `votes`, which has at most kBlockRows.
  void CountRealVotes(const uint8_t* bins, absl::Span<int> votes) const;

  // For a block, in rough processor cycles.
  double Cost() const { return kStepCost * program_.steps.size() + 20.0 * program_.tests.size(); }
  // A lower bound on that, which spares building an engine that would never be used.
  static double LeastCost(const Forest& forest) { return kStepCost * CountNodes(forest); }

 private:
  static constexpr double kStepCost = 5;

  Program program_;
};

}  // namespace rbserve
