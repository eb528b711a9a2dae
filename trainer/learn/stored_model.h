#pragma once

#include <vector>

#include "common/model/network/device.h"
#include "common/registry/index.h"
#include "common/registry/version.h"
#include "trainer/learn/dataset.h"

namespace rbserve {

// The setting of an ensemble whose record lacks the frames and stamps of some member.
inline constexpr const char* kPartialRecordSetting = "partial_training_record";

// The setting of a model that has seen only simulations, and so keeps no record of its stamps.
inline constexpr const char* kSimulatedSetting = "simulated_telescopes";

// A published version, checked and loaded, with all of its files.
struct StoredModel : LoadedVersion {
  // `model` is as users name it. The built-in one answers to its name unless `registry`, which may
  // be empty, has a model of that name, and always to NAME@built-in.
  static absl::StatusOr<StoredModel> Find(const std::filesystem::path& registry,
                                          std::string_view model, Device device);
  static absl::StatusOr<StoredModel> Load(const std::filesystem::path& registry,
                                          const VersionId& id, Device device);

  absl::Status CheckTunable() const;
  absl::Status CheckPlanes(const SetIndex& set) const;
  // For a model that is made from this one and `set`. It reads no plane that the set lacks, because
  // its threshold would not hold with it.
  absl::StatusOr<InputSpec> InputFor(const SetIndex& set) const;
  // The settings that name it in such a model's manifest.
  std::map<std::string, std::string> AsOrigin() const;

  // Whether it knows all of its frames and stamps. It can always tell its very sets.
  bool HasTrainingRecord() const;
  // For each row, whether its frame or its stamp was in this model's training sets.
  absl::StatusOr<std::vector<bool>> SeenRows(const Dataset& data) const;

  VersionId id;
  ModelFiles files;
};

}  // namespace rbserve
