// How a command ends on SIGINT or SIGTERM: with no temporary file left and no row cut short.
#pragma once

#include <functional>

namespace rbserve {

// Call it before any thread starts. The process still dies of the signal, as shells expect.
void HandleInterrupts();

// While it lives, `action` runs after such a signal, on a thread of its own and while the others
// still run. There may be one at a time.
class OnInterrupt {
 public:
  explicit OnInterrupt(std::function<void()> action);
  OnInterrupt(const OnInterrupt&) = delete;
  OnInterrupt& operator=(const OnInterrupt&) = delete;
  // Never returns once a signal has come.
  ~OnInterrupt();
};

}  // namespace rbserve
