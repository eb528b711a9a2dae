// Which frames and stamps a model was made from, so that a later test can tell if it shares them.
#pragma once

#include <string>
#include <string_view>

#include "trainer/learn/dataset.h"

namespace rbserve {

inline constexpr const char* kTrainingRecordFile = "trained_on.bin";

absl::StatusOr<std::string> MakeTrainingRecord(const Dataset& data);

// The rows whose frame or stamp is in `record`.
absl::StatusOr<size_t> CountRowsInRecord(const Dataset& data, std::string_view record);

}  // namespace rbserve
