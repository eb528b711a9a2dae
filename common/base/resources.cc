#include "common/base/resources.h"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_split.h"

namespace rbserve {
namespace {

namespace fs = std::filesystem;

constexpr const char* kCgroupMount = "/sys/fs/cgroup";

// This process's group in cgroup v2, and in v1 for that controller.
std::vector<fs::path> OwnCgroups(std::string_view controller) {
  std::vector<fs::path> groups;
  std::ifstream in("/proc/self/cgroup");
  for (std::string line; std::getline(in, line);) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() < 3) continue;
    const std::vector<std::string_view> controllers = absl::StrSplit(fields[1], ',');
    if (fields[1].empty() || std::ranges::count(controllers, controller) > 0) {
      groups.emplace_back(fields[2]);
    }
  }
  return groups;
}

// The number after `key` in a file of such lines.
std::optional<int64_t> Field(const fs::path& file, std::string_view key) {
  std::ifstream in(file);
  for (std::string word; in >> word;) {
    if (int64_t value = 0; word == key && in >> value) return value;
  }
  return std::nullopt;
}

}  // namespace

std::optional<int> CgroupCpuLimit(const fs::path& mount, fs::path group) {
  std::optional<int> limit;
  for (group = group.relative_path();; group = group.parent_path()) {
    // No quota reads "max" in cgroup v2 and -1 in v1.
    double quota = 0;
    double period = 0;
    if (!(std::ifstream(mount / group / "cpu.max") >> quota >> period)) {
      std::ifstream(mount / "cpu" / group / "cpu.cfs_quota_us") >> quota;
      std::ifstream(mount / "cpu" / group / "cpu.cfs_period_us") >> period;
    }
    if (quota > 0 && period > 0) {
      const int cpus = std::ceil(quota / period);
      limit = std::min(cpus, limit.value_or(cpus));
    }
    if (group.empty()) return limit;
  }
}

std::optional<int64_t> CgroupMemoryLeft(const fs::path& mount, fs::path group) {
  std::optional<int64_t> least;
  const auto consider = [&](const fs::path& folder, const char* limit_file, const char* used_key) {
    if (int64_t limit = 0; std::ifstream(folder / limit_file) >> limit) {
      const int64_t left = limit - Field(folder / "memory.stat", used_key).value_or(0);
      least = std::min(left, least.value_or(left));
    }
  };
  for (group = group.relative_path();; group = group.parent_path()) {
    consider(mount / group, "memory.max", "anon");
    consider(mount / "memory" / group, "memory.limit_in_bytes", "total_rss");
    if (group.empty()) return least;
  }
}

int AvailableCpus() {
  cpu_set_t mask;
  int cpus = sched_getaffinity(0, sizeof(mask), &mask) == 0
                 ? CPU_COUNT(&mask)
                 : static_cast<int>(std::thread::hardware_concurrency());
  for (const fs::path& group : OwnCgroups("cpu")) {
    cpus = std::min(cpus, CgroupCpuLimit(kCgroupMount, group).value_or(cpus));
  }
  return std::max(cpus, 1);
}

int64_t AvailableMemory() {
  constexpr int64_t kKibibyte = 1024;
  constexpr int64_t kUnlimited = std::numeric_limits<int64_t>::max() / kKibibyte;
  int64_t bytes = kKibibyte * Field("/proc/meminfo", "MemAvailable:").value_or(kUnlimited);
  for (const fs::path& group : OwnCgroups("memory")) {
    bytes = std::min(bytes, CgroupMemoryLeft(kCgroupMount, group).value_or(bytes));
  }
  for (const auto& [resource, used] : {std::pair{RLIMIT_AS, "VmSize:"}, {RLIMIT_DATA, "VmData:"}}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur > kUnlimited) continue;
    bytes = std::min(bytes, static_cast<int64_t>(limit.rlim_cur) -
                                kKibibyte * Field("/proc/self/status", used).value_or(0));
  }
  return std::max<int64_t>(bytes, 0);
}

}  // namespace rbserve
