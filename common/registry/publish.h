// Writing to a registry. Any number of processes may do so at once. A crash at any moment leaves
// every visible version whole, and at worst a hidden .staging-* folder.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "common/model/model.h"
#include "common/registry/index.h"
#include "rbserve/v1/manifest.pb.h"

namespace rbserve {

struct Draft {
  // Publish adds the format version, the checksums and the probes' scores.
  v1::Manifest manifest;
  ModelFiles files;
};

struct Published {
  VersionId id;
  int stable = 0;  // The version that has the label `stable` now.
};

// The first version becomes `stable`, and a later one only with `promote`.
absl::StatusOr<Published> Publish(const std::filesystem::path& registry, const std::string& name,
                                  Draft draft, const ModelDecoder& decode, bool promote);

// With `only_from`, fails unless the label is still on that version.
absl::Status SetLabel(const std::filesystem::path& registry, const VersionId& id,
                      const std::string& label, std::optional<int> only_from = std::nullopt);

// Of the versions that have no label and that `may_go`, deletes all but the newest `keep`, which
// must be at least 1. Returns their numbers.
absl::StatusOr<std::vector<int>> DeleteUnlabelled(const std::filesystem::path& registry,
                                                  const std::string& name, size_t keep,
                                                  absl::FunctionRef<bool(int version)> may_go);

}  // namespace rbserve
