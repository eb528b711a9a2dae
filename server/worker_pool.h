#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/functional/any_invocable.h"

namespace rbserve {

// The threads that do all of the server's computing. Tasks start in the order that they came, and
// may submit more. Destruction waits for all of them.
class WorkerPool {
 public:
  explicit WorkerPool(int threads);

  void Submit(absl::AnyInvocable<void()> task);

 private:
  void Work(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::deque<absl::AnyInvocable<void()>> tasks_;
  std::vector<std::jthread> threads_;  // Last, so that they end first.
};

}  // namespace rbserve
