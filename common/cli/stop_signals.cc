#include "common/cli/stop_signals.h"

#include <algorithm>

#include "absl/time/time.h"
#include "common/base/clock.h"

namespace rbserve {

StopSignals::StopSignals() {
  sigemptyset(&signals_);
  sigaddset(&signals_, SIGINT);
  sigaddset(&signals_, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
}

int StopSignals::Wait(double seconds) const {
  const timespec wait = absl::ToTimespec(absl::Seconds(seconds));
  return std::max(sigtimedwait(&signals_, nullptr, &wait), 0);
}

bool StopSignals::InterruptedWithin(double seconds) const {
  const auto start = Clock::now();
  do {
    if (Wait(std::max(seconds - SecondsSince(start), 0.0)) == SIGINT) return true;
  } while (SecondsSince(start) < seconds);
  return false;
}

}  // namespace rbserve
