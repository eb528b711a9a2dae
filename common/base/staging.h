// Where a file or a folder is built before it is renamed into place.
#pragma once

#include <filesystem>
#include <optional>

#include "absl/status/status.h"
#include "common/base/file_lock.h"

namespace rbserve {

// Makes a hidden .staging-* folder in `folder`, and removes it on destruction. It is locked
// meanwhile, which tells it from one that a killed process left. The first in a folder removes
// those.
class Staging {
 public:
  explicit Staging(const std::filesystem::path& folder);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  // Why `path` cannot be made, as on a full disk.
  const absl::Status& status() const { return status_; }

  // An unused name, for a file or a folder.
  const std::filesystem::path& path() const { return path_; }

  // Syncs and renames. Once this returns, `destination` survives a crash.
  absl::Status Commit(const std::filesystem::path& destination, bool overwrite);

 private:
  std::filesystem::path path_;
  std::optional<FileLock> lock_;
  absl::Status status_;
};

// Removes what killed processes left in `folder`.
void RemoveAbandonedStaging(const std::filesystem::path& folder);

// For a process that is about to exit. Removes its own, and blocks any thread that goes on to make
// or commit one.
void RemoveStagingBeforeExit();

}  // namespace rbserve
