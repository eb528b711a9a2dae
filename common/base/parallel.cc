#include "common/base/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace rbserve {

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
