// Writing to a registry. Any number of processes may do so at once. A crash at any moment leaves
// every visible version whole, and at worst a hidden .staging-* folder.
#pragma once

#include <filesystem>
#include <string>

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

absl::Status SetLabel(const std::filesystem::path& registry, const VersionId& id,
                      const std::string& label);

}  // namespace rbserve
