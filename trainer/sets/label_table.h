#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/image/image.h"

namespace rbserve {

struct Label {
  bool real = false;
  std::string group;  // Empty where the table has no such column.
  float snr = kMissing;
  float magnitude = kMissing;
};

// A row for each of `stamps`, in their order: label, and optionally group, snr and magnitude.
// Where the stamps are alerts with `ids`, a column of those sets the order instead.
absl::StatusOr<std::vector<Label>> ReadLabels(const std::string& path, size_t stamps,
                                              const std::vector<std::string>& ids = {});

using LabelsById = std::map<std::string, Label>;

// For a table whose ids are as rb-client score prints them for `stamps`, which are files and
// folders. Rows whose label is empty are passed over. Absent for any other table.
absl::StatusOr<std::optional<LabelsById>> ReadScoredLabels(const std::string& path,
                                                           const std::vector<std::string>& stamps);

}  // namespace rbserve
