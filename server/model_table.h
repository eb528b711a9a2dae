#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>

#include "common/registry/index.h"
#include "common/registry/version.h"
#include "rbserve/v1/scorer.pb.h"

namespace rbserve {

struct ServedModel {
  VersionId id;
  float threshold = 0;
  std::unique_ptr<const Model> model;
};

// The versions that a registry held when the table was opened. Those that a label or `latest`
// names are loaded then, and the others when first asked for. Safe to call from many threads.
class ModelTable {
 public:
  // Logs each version that does not load, and fails if none does.
  static absl::StatusOr<std::unique_ptr<ModelTable>> Open(const std::filesystem::path& registry,
                                                          ModelDecoder decode);

  // A version that does not load is FAILED_PRECONDITION. No other ever answers in its place.
  absl::StatusOr<std::shared_ptr<const ServedModel>> Find(std::string_view model);

  // Leaves out the versions that are known not to load.
  v1::ListModelsResponse List();

 private:
  struct Slot {
    std::mutex mutex;
    bool tried = false;
    absl::StatusOr<std::shared_ptr<const ServedModel>> served;
    v1::ModelInfo info;  // Empty if the version cannot serve.
  };

  ModelTable(std::filesystem::path registry, RegistryIndex index, ModelDecoder decode);
  absl::StatusOr<std::shared_ptr<const ServedModel>> Load(const VersionId& id);

  const std::filesystem::path registry_;
  const RegistryIndex index_;
  const ModelDecoder decode_;
  std::map<VersionId, Slot> slots_;
};

}  // namespace rbserve
