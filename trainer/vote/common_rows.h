// The rows on which an ensemble can be measured: those that no member's score was trained on.
#pragma once

#include <vector>

#include "trainer/learn/held_out.h"
#include "trainer/learn/stored_model.h"

namespace rbserve {

// A row validates only if it may for every member, and likewise tests.
struct CommonRows {
  HeldOut rows;
  std::vector<std::vector<float>> scores;  // Each member's, for each row.
};

// Those that every member held out when it was made. Needs no set.
CommonRows SharedHeldOut(const std::vector<StoredModel>& members);

// Those of `data`. A member gives the score that it stored if it held the row out, and a new one if
// it never met the row. Any other row is left out.
absl::StatusOr<CommonRows> RowsOfSet(absl::Span<const StoredModel> members, const Dataset& data,
                                     int threads);

}  // namespace rbserve
