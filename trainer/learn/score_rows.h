#pragma once

#include <vector>

#include "common/model/model.h"
#include "trainer/learn/augmentation.h"
#include "trainer/learn/dataset.h"

namespace rbserve {

// Below every score, so that a row which the server would refuse is never called real.
inline constexpr float kNoScore = -1;

// From the raw stamps, just as the server would. Fails only if a set cannot be read or the
// model cannot run. A row is perturbed in the same way for every model.
absl::StatusOr<std::vector<float>> ScoreRows(const Model& model, const Dataset& data,
                                             const RowList& rows, int threads,
                                             Augmentation perturbation = Augmentation::kNone);

}  // namespace rbserve
