// The fits that a split calls for, and the rows that each then scores.
#pragma once

#include <vector>

#include "trainer/learn/held_out.h"
#include "trainer/learn/learner.h"
#include "trainer/learn/split.h"

namespace rbserve {

struct Plan {
  struct Round {
    FitRows rows;
    RowList scored;
  };

  Split split;
  FitRows published;
  // A hold-out has one round, and its model is the published one.
  std::vector<Round> rounds;
  // The rounds' scored rows, in order, with no scores yet.
  HeldOut held_out;
};

// With `validates`, every fit has validation rows. In cross-validation they are taken from its
// training rows, so that the fold stays a test.
absl::StatusOr<Plan> MakePlan(const Dataset& data, Split split, bool validates, uint64_t seed,
                              bool tests_every_row = false);

}  // namespace rbserve
