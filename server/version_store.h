#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "common/registry/version.h"
#include "rbserve/v1/scorer.pb.h"
#include "server/served_model.h"

namespace rbserve {

// Loads versions, and remembers which would not load until their files change. Each load, and each
// cause of failure, is logged once. For one thread.
class VersionStore {
 public:
  struct Entry {
    std::optional<v1::ModelInfo> info;  // Without labels.
    std::shared_ptr<const ServedModel> served;
    int idle_polls = 0;
    std::string failure;  // Of the last attempt. One that was loaded before it still serves.
    std::string files;    // As they were at that attempt.
  };

  VersionStore(std::filesystem::path registry, ModelDecoder decode)
      : registry_(std::move(registry)), decode_(std::move(decode)) {}

  // Loads it if need be.
  bool Serves(const VersionId& id);
  // Reads only its manifest.
  void Describe(const VersionId& id);
  // Tries again those whose files have changed. A `thorough` one also tries those that may have
  // met a passing fault, and reads the idle manifests again.
  void Recheck(bool thorough);
  void Unload(const VersionId& id);

  std::map<VersionId, Entry>& entries() { return entries_; }
  const std::map<VersionId, Entry>& entries() const { return entries_; }
  const std::map<std::string, uint64_t>& failures() const { return failures_; }

 private:
  void Load(const VersionId& id, std::string files);

  std::filesystem::path registry_;
  ModelDecoder decode_;
  std::map<VersionId, Entry> entries_;
  std::map<std::string, uint64_t> failures_;
};

}  // namespace rbserve
