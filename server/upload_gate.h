// A batch's size is known only once it has all arrived. So what bounds the memory of those that are
// arriving is how many we read at once. The others wait with their callers.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <string>

#include "absl/functional/any_invocable.h"
#include "common/base/clock.h"

namespace rbserve {

// Safe to call from many threads.
class UploadGate {
 public:
  using Pass = uint64_t;
  // Starts the read, and returns true if it will give the pass back. It may run on any thread.
  using Begin = absl::AnyInvocable<bool(Pass)>;

  explicit UploadGate(size_t slots) : slots_(slots) {}

  // A free slot goes to the connection that has the fewest, so a slow one holds up only itself.
  void Enter(const std::string& connection, Begin begin);
  void Leave(Pass pass);
  // Reads that began before `time` stop holding up other connections. Their callers have stalled.
  void Overlook(Clock::time_point time);

  size_t waiting() const { return waiting_; }

 private:
  struct Connection {
    size_t reading = 0;
    std::deque<std::pair<Pass, Begin>> waiting;
  };
  using Connections = std::map<std::string, Connection>;
  struct Read {
    Connections::iterator connection;
    Clock::time_point start;
    bool has_slot = true;
  };

  void Remove(Pass pass);
  void Fill(std::unique_lock<std::mutex>& lock);

  const size_t slots_;
  std::mutex mutex_;
  Connections connections_;  // Those with a call here.
  std::map<Pass, Read> reads_;
  size_t taken_ = 0;
  std::atomic<size_t> waiting_ = 0;
  Pass next_pass_ = 0;
};

}  // namespace rbserve
