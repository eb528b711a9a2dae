// Which rows train, which set the threshold, and which give the figures.
//
// A row is only ever scored by a model that saw neither its group nor, where frames repeat a
// field, its region of sky. Groups and regions are each dealt into parts. A fold holds out the rows
// that lie in one part of both, and trains on the rows that lie in neither.
#pragma once

#include <cstdint>
#include <vector>

#include "trainer/learn/dataset.h"

namespace rbserve {

struct Split {
  struct Fold {
    int group_part = 0;
    int region_part = 0;
  };

  RowList HeldOut(Fold fold) const;
  RowList TrainingRows(const std::vector<Fold>& held_out) const;

  // One fold a side, and the published model trains without them. Otherwise the set is too small
  // to spare rows: each fold gets a model of its own, and the published one trains on every row.
  bool hold_out = false;
  // With `hold_out`, validation and then test.
  std::vector<Fold> folds;

  int group_parts = 0;              // 0 where there are too few groups to split by.
  int region_parts = 0;             // 0 where groups alone keep the sky apart.
  std::vector<uint8_t> group_part;  // Of each row.
  std::vector<uint8_t> region_part;
};

// Costly models are cross-validated in fewer parts where every group meets every region.
enum class FitCost { kLow, kHigh };

// Holds out as many rows as a threshold at `fpr` needs.
absl::StatusOr<Split> MakeSplit(const SetIndex& index, double fpr, uint64_t seed,
                                FitCost cost = FitCost::kLow);

// Takes about an eighth out of `rows`, with both classes, and returns it. That is whole groups or,
// where there are too few, whole regions. `regions` is from FindSkyRegions.
absl::StatusOr<RowList> SetAsideValidation(const SetIndex& index, const std::vector<int>& regions,
                                           RowList& rows, uint64_t seed);

}  // namespace rbserve
