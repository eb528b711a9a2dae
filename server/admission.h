// Which calls the server takes on. Work is counted in seconds, because one model is 10,000 times
// slower than another.
//
// A lane closes its door at half of either limit, and calls are then refused before their bytes
// are read, which costs next to nothing. The other half is room for those already on their way.
#pragma once

#include <condition_variable>
#include <mutex>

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
    ~Ticket() { Settle(0); }

    // Accepts the call, or changes how much it holds. A lane that holds nothing else takes any
    // size.
    absl::Status Hold(size_t bytes);
    // Once, after Hold. An idle lane takes any work.
    absl::Status Book(double seconds, double seconds_left);
    // The call is answered, and holds only `bytes` until the caller has read them.
    void Settle(size_t bytes);

   private:
    Admission& admission_;
    Lane lane_;
    bool accepted_ = false;
    bool booked_ = false;
    size_t bytes_ = 0;
    double seconds_ = 0;
  };

  Admission(Limits limits, int threads) : limits_(limits), threads_(threads) {}

  // Whether to read a call that has `seconds_left` until its deadline. The `unread` calls that are
  // ahead of it are taken to be like those that are booked.
  absl::Status CheckDoor(Lane lane, double seconds_left, size_t unread = 0) const;

  // How long to hold back a refusal at the door: 0, unless they come so fast that they would eat
  // into the scoring. Callers who try again at once are slowed down by this.
  double PauseBeforeRefusal();

  Load load(Lane lane) const;

  // Since the start, the calls that were given a place in the work.
  uint64_t booked_calls() const;

  // Waits up to `seconds` for every accepted call to be answered. If they are, it accepts no more.
  bool CloseWhenIdle(double seconds);

 private:
  struct Account : Load {
    size_t booked = 0;
    double capped_seconds = 0;
  };

  double Capped(double seconds) const;
  double Wait(Lane lane) const;
  double WaitOfOne(Lane lane, double seconds) const;

  const Limits limits_;
  const int threads_;
  mutable std::mutex mutex_;
  std::condition_variable idle_;
  PerLane<Account> accounts_;
  Clock::time_point next_refusal_;
  uint64_t booked_calls_ = 0;
  bool closed_ = false;
};

}  // namespace rbserve
