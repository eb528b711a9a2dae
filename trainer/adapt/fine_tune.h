#pragma once

#include "trainer/learn/stored_model.h"
#include "trainer/learn/train.h"

namespace rbserve {

// Trains on from the weights of `from`. Rows that it has seen are marked in `data`, and count in
// neither the threshold nor the figures. A hidden folder in `scratch` holds files meanwhile.
absl::StatusOr<Trained> FineTune(const StoredModel& from, Dataset& data, TrainOptions options,
                                 const std::filesystem::path& scratch);

}  // namespace rbserve
