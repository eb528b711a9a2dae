// Which frames and stamps a model was made from, so that a later test can tell if it shares them.
#pragma once

#include <string>
#include <string_view>

#include "rbserve/v1/manifest.pb.h"
#include "trainer/learn/dataset.h"

namespace rbserve {

inline constexpr const char* kTrainingRecordFile = "trained_on.bin";

absl::StatusOr<std::string> MakeTrainingRecord(const Dataset& data);

std::string MergeTrainingRecords(std::string_view first, std::string_view second);

bool FrameInRecord(const StarPattern& frame, const std::vector<uint64_t>& record);

// For each row, whether its frame or its stamp is in `record`.
absl::StatusOr<std::vector<bool>> RowsInRecord(const Dataset& data, std::string_view record);

// Whether one of its training sets has this SHA-256.
bool NamesSet(const v1::Manifest& manifest, std::string_view checksum);

}  // namespace rbserve
