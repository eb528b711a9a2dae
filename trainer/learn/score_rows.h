#pragma once

#include <vector>

#include "common/model/model.h"
#include "trainer/learn/dataset.h"

namespace rbserve {

// Below every score, so that a row which the server would refuse is never called real.
inline constexpr float kNoScore = -1;

// From the raw stamps, just as the server would. Fails only if a set cannot be read.
absl::StatusOr<std::vector<float>> ScoreRows(const Model& model, const Dataset& data,
                                             const RowList& rows, int threads);

}  // namespace rbserve
