// How much of the machine this process may use.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace rbserve {

// Its affinity mask, capped by its cgroup's quota.
int AvailableCpus();

// The bytes that it can still allocate: the least that the machine, its cgroup and its ulimits have
// left.
int64_t AvailableMemory();

// The tightest quota, in whole CPUs rounded up, on `group` or its ancestors below `mount`.
std::optional<int> CgroupCpuLimit(const std::filesystem::path& mount, std::filesystem::path group);

// The least that those have left of their memory limits. The file cache counts as free.
std::optional<int64_t> CgroupMemoryLeft(const std::filesystem::path& mount,
                                        std::filesystem::path group);

}  // namespace rbserve
