#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace rbserve {

// The CPUs that this process may use: its affinity mask, capped by its cgroup's quota.
int AvailableCpus();

// The tightest quota, in whole CPUs rounded up, on `group` or its ancestors below `mount`.
std::optional<int> CgroupCpuLimit(const std::filesystem::path& mount, std::filesystem::path group);

// Calls `work` for 0 to count - 1, from up to `threads` threads, and waits.
void ParallelFor(size_t count, int threads, absl::FunctionRef<void(size_t)> work);

// The same, but starts no more work after an error, and returns that error.
absl::Status ParallelTry(size_t count, int threads, absl::FunctionRef<absl::Status(size_t)> work);

}  // namespace rbserve
