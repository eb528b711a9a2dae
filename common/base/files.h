// Files that appear whole or not at all. Errors name the file.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace rbserve {

namespace fs = std::filesystem;

// From errno.
absl::Status LastError(const fs::path& path);
absl::Status AlreadyExists(const fs::path& path);

// Says why `path` is no use as an input: absent, a folder, a pipe, unreadable or empty.
absl::Status CheckInputFile(const fs::path& path);

absl::StatusOr<std::string> ReadFile(const fs::path& path);

// Up to `count` of them. None where the file cannot be read.
std::string FirstBytes(const fs::path& path, size_t count);

// For a name that came from a file: refuses one that leads out of `folder`, by a link too.
absl::Status CheckWithin(const fs::path& folder, const fs::path& name);

// Refuses a folder, and an existing file unless `overwrite`. Makes the folders above `path`.
absl::Status PrepareOutputFile(const fs::path& path, bool overwrite);

absl::Status MakeFolders(const fs::path& path);

// A file that has a path but lives in memory, for a library that opens only paths.
class MemoryFile {
 public:
  MemoryFile();
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  fs::path path() const;
  absl::Status Append(std::string_view bytes);

 private:
  int descriptor_;
};

// Writes aside, syncs and renames.
absl::Status WriteFile(const fs::path& path, std::string_view bytes, bool overwrite);

}  // namespace rbserve
