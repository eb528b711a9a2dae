#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "server/routes.h"
#include "server/snapshot.h"
#include "server/version_store.h"

namespace rbserve {

// Brings what is loaded into step with a registry. For one thread.
class Reloader {
 public:
  Reloader(const std::filesystem::path& registry, ModelDecoder decode)
      : registry_(registry), store_(registry, std::move(decode)) {}

  // Also loads the versions that `asked` names, as callers gave them. Only a look that is a `poll`
  // counts as time passing.
  Snapshot Look(const std::set<std::string>& asked, bool poll);

 private:
  void Follow(const RegistryIndex& seen, const std::map<std::string, absl::Status>& unreadable,
              int polls);
  void FollowModel(const std::string& name, const ModelIndex& seen, int polls);
  void UnloadIdle(int polls);
  // Whether `stable` has no label, and a restart would not serve what answers to it now.
  bool LacksStable(const std::string& name, const ModelIndex& seen) const;
  void ChooseDefault();
  RegistryIndex Index() const;
  Snapshot Take();
  void Complain(std::string complaint) { complaints_.insert(std::move(complaint)); }

  std::filesystem::path registry_;
  VersionStore store_;
  RegistryIndex seen_;
  std::map<std::string, Routes> routes_;
  std::string default_model_;
  bool default_is_broken_ = false;
  uint64_t polls_ = 0;
  std::chrono::system_clock::time_point last_read_;
  bool away_ = false;
  // Each is logged when it begins to hold, and not at every look.
  std::set<std::string> complaints_;
};

}  // namespace rbserve
