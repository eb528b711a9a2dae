#include "common/base/staging.h"

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <fstream>
#include <mutex>
#include <set>

#include "absl/base/no_destructor.h"
#include "absl/random/random.h"
#include "common/base/files.h"
#include "common/base/folder_walk.h"
#include "common/base/status.h"

namespace rbserve {
namespace {

constexpr std::string_view kPrefix = ".staging-";
constexpr const char* kLockFile = "lock";

struct ProcessState {
  std::mutex mutex;
  std::set<fs::path> live;
  std::set<fs::path> swept;
};

ProcessState& State() {
  static absl::NoDestructor<ProcessState> state;
  return *state;
}

// Names the running kernel, whose locks we are sure to see.
std::string LocalPrefix() {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  return absl::StrCat(kPrefix, boot.substr(0, 8), "-");
}

absl::Status Sync(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return LastError(path);
  absl::Status status = fsync(descriptor) == 0 ? absl::OkStatus() : LastError(path);
  close(descriptor);
  return status;
}

}  // namespace

Staging::Staging(const fs::path& folder) {
  ProcessState& state = State();
  std::unique_lock lock(state.mutex);
  const bool nested = folder.string().find(kPrefix) != std::string::npos;
  if (!nested && state.swept.insert(folder).second) {
    lock.unlock();
    RemoveAbandonedStaging(folder);
    lock.lock();
  }
  while (true) {
    const fs::path own = folder / absl::StrCat(LocalPrefix(), absl::Hex(absl::BitGen()()));
    path_ = own / "new";
    std::error_code error;
    fs::create_directories(own, error);
    if (error) {
      status_ = absl::ErrnoToStatus(error.value(), folder.empty() ? "." : folder.string());
      return;
    }
    // Until it is locked, another process may take it for abandoned. On a volume with no locks,
    // none will.
    absl::StatusOr<FileLock> taken = FileLock::Take(own / kLockFile, FileLock::IfHeld::kWait);
    if (absl::IsNotFound(taken.status()) || (taken.ok() && !fs::exists(own / kLockFile, error))) {
      continue;
    }
    if (taken.ok()) lock_.emplace(*std::move(taken));
    state.live.insert(own);
    return;
  }
}

Staging::~Staging() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
  // NFS cannot remove a folder while a file in it is open.
  lock_.reset();
  fs::remove_all(path_.parent_path(), ignored);
  const std::scoped_lock lock(State().mutex);
  State().live.erase(path_.parent_path());
}

absl::Status Staging::Commit(const fs::path& destination, bool overwrite) {
  RB_RETURN_IF_ERROR(Sync(path_));
  {
    const std::scoped_lock lock(State().mutex);
    // Not RENAME_NOREPLACE, which network volumes lack.
    if (!overwrite && access(destination.c_str(), F_OK) == 0) return AlreadyExists(destination);
    if (rename(path_.c_str(), destination.c_str()) != 0) return LastError(destination);
  }
  return Sync(fs::absolute(destination).parent_path());
}

void RemoveAbandonedStaging(const fs::path& folder) {
  // Some cluster file systems keep each machine's locks to itself.
  constexpr std::chrono::hours kOtherMachinesAge(24);
  const std::string local = LocalPrefix();
  for (const std::string& name : ListFolder("." / folder).value_or(std::vector<std::string>())) {
    if (!name.starts_with(kPrefix)) continue;
    const fs::path path = folder / name;
    std::error_code error;
    const auto modified = fs::last_write_time(path, error);
    if (error || fs::is_symlink(path, error)) continue;
    if (!name.starts_with(local) &&
        fs::file_time_type::clock::now() - modified < kOtherMachinesAge) {
      continue;
    }
    const auto lock = FileLock::Take(path / kLockFile, FileLock::IfHeld::kFail);
    if (lock.ok() || !fs::is_directory(path, error)) fs::remove_all(path, error);
  }
}

void RemoveStagingBeforeExit() {
  State().mutex.lock();
  for (const fs::path& folder : State().live) {
    // Other threads may still be adding files to it.
    std::error_code error;
    for (int attempt = 0; attempt < 10 && fs::exists(folder, error); ++attempt) {
      fs::remove_all(folder, error);
    }
  }
}

}  // namespace rbserve
