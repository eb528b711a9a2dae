// Files that appear whole or not at all. Errors name the file.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace rbserve {

namespace fs = std::filesystem;

// Says why `path` is no use as an input: absent, a folder, a pipe, unreadable or empty.
absl::Status CheckInputFile(const fs::path& path);

absl::StatusOr<std::string> ReadFile(const fs::path& path);

// Refuses a folder, and an existing file unless `overwrite`. Makes the folders above `path`.
absl::Status PrepareOutputFile(const fs::path& path, bool overwrite);

absl::Status MakeFolders(const fs::path& path);

// A hidden, unused name in `folder`, at which to build a file or a folder before it is renamed
// into place. Whatever is still there on destruction is removed.
class Staging {
 public:
  explicit Staging(const fs::path& folder);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  const fs::path& path() const { return path_; }

  // Syncs and renames. Once this returns, `destination` survives a crash.
  absl::Status Commit(const fs::path& destination, bool overwrite);

 private:
  fs::path path_;
};

// Writes aside, syncs and renames.
absl::Status WriteFile(const fs::path& path, std::string_view bytes, bool overwrite);

}  // namespace rbserve
