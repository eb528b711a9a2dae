#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "absl/functional/any_invocable.h"
#include "common/base/clock.h"
#include "server/reloader.h"

namespace rbserve {

// The models that serve, kept in step with a registry by a thread of its own. No caller's thread
// touches a file, so a slow or hung volume delays only the calls whose version is not loaded. Safe
// to call from many threads.
class ModelTable {
 public:
  struct Options {
    double poll_seconds = 1;
    // The longest that a call waits for its version to load.
    double patience_seconds = 30;
    // Called at the start, and whenever Snapshot::ready changes.
    std::function<void(bool)> on_ready = [](bool) {};
  };
  using Found = absl::StatusOr<std::shared_ptr<const ServedModel>>;

  // Loads what the registry holds now.
  ModelTable(const std::filesystem::path& registry, ModelDecoder decode, Options options);

  // Calls `then` once: at once where the version is loaded, and otherwise from another thread after
  // a fresh look at the registry. So a version is known here as soon as another replica names it.
  void Find(std::string model, absl::AnyInvocable<void(Found)> then);

  std::shared_ptr<const Snapshot> snapshot() const;

  // Stops polling. False if it is still stuck in a look after `seconds`, as destruction would be.
  bool Stop(double seconds);

 private:
  struct Waiter {
    std::string model;
    absl::AnyInvocable<void(Found)> then;
    Clock::time_point since;
  };

  void Poll(const std::stop_token& stop);
  void Look(bool poll);
  void GiveUpOnWaiters(const std::stop_token& stop);
  std::deque<Waiter> TakeWaiters(Clock::time_point until);

  const Options options_;
  Reloader reloader_;  // The polling thread's alone.

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::shared_ptr<const Snapshot> snapshot_;
  std::deque<Waiter> waiters_;  // Oldest first.
  bool stopped_ = false;
  std::jthread poller_;
  std::jthread timekeeper_;
};

}  // namespace rbserve
