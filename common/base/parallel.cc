#include "common/base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <fstream>
#include <future>
#include <string>
#include <thread>
#include <vector>

namespace rbserve {

std::optional<int> CgroupCpuLimit(const std::filesystem::path& mount, std::filesystem::path group) {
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

int AvailableCpus() {
  cpu_set_t mask;
  int cpus = sched_getaffinity(0, sizeof(mask), &mask) == 0
                 ? CPU_COUNT(&mask)
                 : static_cast<int>(std::thread::hardware_concurrency());
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::") && line.find(":cpu,") == std::string::npos &&
        line.find(":cpu:") == std::string::npos) {
      continue;
    }
    const std::string group = line.substr(line.find(":/") + 1);
    cpus = std::min(cpus, CgroupCpuLimit("/sys/fs/cgroup", group).value_or(cpus));
  }
  return std::max(cpus, 1);
}

absl::Status ParallelTry(size_t count, int threads, absl::FunctionRef<absl::Status(size_t)> work) {
  std::atomic<size_t> next = 0;
  const auto drain = [&]() -> absl::Status {
    for (size_t i = next++; i < count; i = next++) {
      if (absl::Status status = work(i); !status.ok()) {
        next = count;
        return status;
      }
    }
    return absl::OkStatus();
  };
  // Futures, so that running out of memory in a helper reaches the caller.
  std::vector<std::future<absl::Status>> helpers;
  for (size_t i = 1; i < std::min<size_t>(threads, count); ++i) {
    helpers.push_back(std::async(std::launch::async, drain));
  }
  absl::Status status = drain();
  for (auto& helper : helpers) status.Update(helper.get());
  return status;
}

void ParallelFor(size_t count, int threads, absl::FunctionRef<void(size_t)> work) {
  ParallelTry(count, threads, [&](size_t i) {
    work(i);
    return absl::OkStatus();
  }).IgnoreError();
}

}  // namespace rbserve
