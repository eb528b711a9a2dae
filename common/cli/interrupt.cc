#include "common/cli/interrupt.h"

#include <csignal>
#include <cstdio>
#include <mutex>
#include <thread>

#include "absl/base/no_destructor.h"
#include "common/base/staging.h"
#include "common/cli/stop_signals.h"

namespace rbserve {
namespace {

// For the last output, where nobody reads it.
constexpr int kGraceSeconds = 10;

std::mutex action_mutex;

std::function<void()>& Action() {
  static absl::NoDestructor<std::function<void()>> action;
  return *action;
}

void DieOf(int signal) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  std::signal(signal, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(signal);
  // A container's first process cannot die of its own signal.
  std::_Exit(128 + signal);
}

void EndAfterSignal(const StopSignals& signals) {
  int signal = 0;
  while (signal == 0) signal = signals.Wait(3600);
  std::thread([=] {
    signals.InterruptedWithin(kGraceSeconds);
    DieOf(signal);
  }).detach();
  action_mutex.lock();
  RemoveStagingBeforeExit();
  if (Action()) Action()();
  // A row is one write to the stream, so the lock comes between two rows.
  flockfile(stdout);
  std::fflush(stdout);
  DieOf(signal);
}

}  // namespace

void HandleInterrupts() { std::thread(EndAfterSignal, StopSignals()).detach(); }

OnInterrupt::OnInterrupt(std::function<void()> action) {
  const std::scoped_lock lock(action_mutex);
  Action() = std::move(action);
}

OnInterrupt::~OnInterrupt() {
  const std::scoped_lock lock(action_mutex);
  Action() = nullptr;
}

}  // namespace rbserve
