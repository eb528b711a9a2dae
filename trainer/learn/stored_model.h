#pragma once

#include <vector>

#include "common/model/network/device.h"
#include "common/registry/index.h"
#include "common/registry/version.h"
#include "trainer/learn/dataset.h"

namespace rbserve {

// The setting of an ensemble whose record lacks the frames and stamps of some member.
inline constexpr const char* kPartialRecordSetting = "partial_training_record";

// A published version, checked and loaded, with all of its files.
struct StoredModel : LoadedVersion {
  static absl::StatusOr<StoredModel> Load(const std::filesystem::path& registry,
                                          const VersionId& id, Device device);

  absl::Status CheckPlanes(const SetIndex& set) const;

  // Whether it knows all of its frames and stamps. It can always tell its very sets.
  bool HasTrainingRecord() const;
  // For each row, whether its frame or its stamp was in this model's training sets.
  absl::StatusOr<std::vector<bool>> SeenRows(const Dataset& data) const;

  VersionId id;
  ModelFiles files;
};

}  // namespace rbserve
