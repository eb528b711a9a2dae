#include "common/base/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace rbserve {

absl::StatusOr<FileLock> FileLock::Take(const std::filesystem::path& path, IfHeld if_held) {
  FileLock lock(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  const int how = if_held == IfHeld::kWait ? LOCK_EX : LOCK_EX | LOCK_NB;
  if (lock.descriptor_ < 0 || flock(lock.descriptor_, how) != 0) {
    return absl::ErrnoToStatus(errno, path.string());
  }
  return lock;
}

FileLock::~FileLock() {
  if (descriptor_ >= 0) close(descriptor_);
}

}  // namespace rbserve
