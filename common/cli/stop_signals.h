#pragma once

#include <csignal>

namespace rbserve {

// SIGINT and SIGTERM. Make it before any thread: they are then blocked in every one, and arrive
// only where they are waited for.
class StopSignals {
 public:
  StopSignals();

  // The signal, or 0.
  int Wait(double seconds) const;

  // Once we are stopping only SIGINT counts, because wrappers such as `timeout` send SIGTERM twice.
  bool InterruptedWithin(double seconds) const;

 private:
  sigset_t signals_{};
};

}  // namespace rbserve
