#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "common/registry/index.h"
#include "rbserve/v1/scorer.pb.h"
#include "server/served_model.h"

namespace rbserve {

// What the server offers at one moment. It never changes: each look at the registry makes another.
struct Snapshot {
  // Whether some model answers to its bare name.
  bool ready = false;
  // Its labels are the routes, `stable` and `latest` among them.
  RegistryIndex index;
  // What a call that names no model means.
  std::string default_model;
  std::map<VersionId, std::shared_ptr<const ServedModel>> loaded;
  std::set<VersionId> failed;
  v1::ListModelsResponse listing;

  std::map<std::string, uint64_t> load_failures;  // For each model, since the start.
  // Both count what a restart would not serve, though it may still be in memory. A lost `stable`
  // and a lost default model are broken labels.
  size_t broken_versions = 0;
  size_t broken_labels = 0;
  std::chrono::system_clock::time_point last_read;  // When the registry was last there to be read.
};

}  // namespace rbserve
