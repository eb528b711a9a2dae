// Which calls the server takes on. Work is counted in seconds, because one model is 10,000 times
// slower than another.
//
// A call is read only while its lane is under half of both limits. Until then it waits unread, and
// after a moment it is refused, which costs little and slows callers who retry at once. The other
// half is room for the calls that are being read, whose size is not yet known.
#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "common/base/clock.h"
#include "server/lane.h"

namespace rbserve {

// Safe to call from many threads. Every refusal for want of room is RESOURCE_EXHAUSTED.
class Admission {
 public:
  // For each lane.
  struct Limits {
    double wait_seconds = 5;
    size_t bytes = size_t{256} << 20;
  };

  struct Load {
    size_t calls = 0;
    size_t bytes = 0;
    double seconds = 0;  // Of one thread.
  };

  // One call's share of a lane, which it gives back on destruction. For one thread at a time.
  class Ticket {
   public:
    Ticket(Admission& admission, Lane lane) : admission_(admission), lane_(lane) {}
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;
    ~Ticket() { Release(); }

    // Calls `then` once, at once or from another thread: with OK when the request may be read, or
    // with the refusal. The ticket must last until then.
    void WaitForRoom(double seconds_left, absl::AnyInvocable<void(absl::Status)> then);
    // Accepts the call, or changes how much it holds. A lane that holds nothing else takes any
    // size.
    absl::Status Hold(size_t bytes);
    // Once, after Hold. An idle lane takes any work.
    absl::Status Book(double seconds, double seconds_left);
    // The call is answered.
    void Release();

   private:
    friend class Admission;

    Admission& admission_;
    Lane lane_;
    uint64_t upload_ = 0;  // Its key in Account::uploads, or 0.
    bool accepted_ = false;
    bool booked_ = false;
    size_t bytes_ = 0;
    double seconds_ = 0;
  };

  Admission(Limits limits, int threads);

  Load load(Lane lane) const;

  // Since the start, the calls that were given a place in the work.
  uint64_t booked_calls() const;

  // Waits up to `seconds` for every accepted call to be answered. If they are, it accepts no more.
  bool CloseWhenIdle(double seconds);

 private:
  struct Account : Load {
    size_t booked = 0;
    double capped_seconds = 0;
    // When each began, for those that are being read and began lately.
    std::map<uint64_t, Clock::time_point> uploads;
  };
  struct Waiter {
    Ticket* ticket;
    Clock::time_point deadline;
    Clock::time_point refuse_at;
    absl::AnyInvocable<void(absl::Status)> then;
    absl::Status outcome;
  };

  // These need the lock.
  absl::Status TryStartRead(Ticket& ticket, double seconds_left, Clock::time_point now);
  double Capped(double seconds) const;
  double Wait(Lane lane) const;
  double WaitOfOne(Lane lane, double seconds) const;

  void ServeWaiters(const std::stop_token& stop);

  const Limits limits_;
  const int threads_;
  mutable std::mutex mutex_;
  std::condition_variable idle_;
  PerLane<Account> accounts_;
  std::condition_variable_any has_waiters_;
  std::deque<Waiter> waiters_;  // Newest first.
  uint64_t uploads_begun_ = 0;
  uint64_t booked_calls_ = 0;
  bool closed_ = false;
  std::jthread thread_;  // Last, so that it ends first.
};

}  // namespace rbserve
