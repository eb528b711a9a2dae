#pragma once

#include <filesystem>
#include <utility>

#include "absl/status/statusor.h"

namespace rbserve {

// Keeps other processes out until it is destroyed, or its process ends.
class FileLock {
 public:
  enum class IfHeld { kWait, kFail };
  // Makes the file if need be. With kFail, one that is held gives UNAVAILABLE.
  static absl::StatusOr<FileLock> Take(const std::filesystem::path& path, IfHeld if_held);

  FileLock(FileLock&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  ~FileLock();

 private:
  explicit FileLock(int descriptor) : descriptor_(descriptor) {}

  int descriptor_;
};

}  // namespace rbserve
