// Writing to a registry. Any number of processes may do so at once. A crash at any moment leaves
// every visible version whole, and at worst a hidden .staging-* folder for the next run to remove.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "common/model/model.h"
#include "common/registry/index.h"
#include "common/registry/labels.h"
#include "rbserve/v1/manifest.pb.h"

namespace rbserve {

struct Draft {
  // Publish adds the format version, the checksums and the probes' scores.
  v1::Manifest manifest;
  ModelFiles files;
};

struct PublishOptions {
  // The first version becomes `stable`, and a later one only with this.
  bool promote = false;
  SetBy by = SetBy::kPerson;
  // Whether a registry's first model becomes its default. Not for one of several equals.
  bool may_be_default = true;
};

struct Published {
  VersionId id;
  int stable = 0;  // The version that has the label `stable` now, or 0.
};

absl::StatusOr<Published> Publish(const std::filesystem::path& registry, const std::string& name,
                                  Draft draft, const ModelDecoder& decode,
                                  const PublishOptions& options = {});

absl::Status SetLabel(const std::filesystem::path& registry, const VersionId& id,
                      const std::string& label, SetBy by = SetBy::kPerson);

// ABORTED unless `stable` is on version `from`, and `auto` or `watch` put it there.
absl::Status PromoteAsWatch(const std::filesystem::path& registry, const VersionId& id, int from);

// Records the model for calls that name none.
absl::Status SetDefaultModel(const std::filesystem::path& registry, const std::string& name);

// Of the versions that have no label and that `may_go`, deletes all but the newest `keep`, which
// must be at least 1. Returns their numbers.
absl::StatusOr<std::vector<int>> DeleteUnlabelled(const std::filesystem::path& registry,
                                                  const std::string& name, size_t keep,
                                                  absl::FunctionRef<bool(int version)> may_go);

}  // namespace rbserve
