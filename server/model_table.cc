#include "server/model_table.h"

#include <malloc.h>

#include <algorithm>

#include "common/base/status.h"
#include "common/cli/console.h"

namespace rbserve {
namespace {

// Callers who ask for what is not there must not keep the volume busy.
constexpr double kSecondsBetweenLooks = 0.05;

// NOT_FOUND and UNAVAILABLE are what another look might change.
ModelTable::Found LookUp(const Snapshot& snapshot, std::string_view model) {
  if (snapshot.index.empty()) return absl::UnavailableError("the server has no model yet");
  RB_ASSIGN_OR_RETURN(const VersionId id,
                      Resolve(snapshot.index, model.empty() ? snapshot.default_model : model));
  if (const auto found = snapshot.loaded.find(id); found != snapshot.loaded.end()) {
    found->second->MarkUsed();
    return found->second;
  }
  if (!snapshot.failed.contains(id)) {
    return absl::UnavailableError(id.Text() + " is not loaded, and the registry is out of reach");
  }
  // The cause names the server's own files, so it goes to the log and not to callers.
  return absl::FailedPreconditionError(id.Text() +
                                       " could not be loaded; the server's log gives the cause");
}

}  // namespace

ModelTable::ModelTable(const std::filesystem::path& registry, ModelDecoder decode, Options options)
    : options_(std::move(options)),
      reloader_(registry, std::move(decode)),
      snapshot_(std::make_shared<Snapshot>(reloader_.Look({}, /*poll=*/false))) {
  options_.on_ready(snapshot_->ready);
  poller_ = std::jthread([this](const std::stop_token& stop) { Poll(stop); });
  timekeeper_ = std::jthread([this](const std::stop_token& stop) { GiveUpOnWaiters(stop); });
}

std::shared_ptr<const Snapshot> ModelTable::snapshot() const {
  const std::scoped_lock lock(mutex_);
  return snapshot_;
}

void ModelTable::Find(std::string model, absl::AnyInvocable<void(Found)> then) {
  Found found = LookUp(*snapshot(), model);
  if (!absl::IsNotFound(found.status()) && !absl::IsUnavailable(found.status())) {
    return then(std::move(found));
  }
  const std::scoped_lock lock(mutex_);
  waiters_.push_back({std::move(model), std::move(then), Clock::now()});
  changed_.notify_all();
}

bool ModelTable::Stop(double seconds) {
  poller_.request_stop();
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, Seconds(seconds), [this] { return stopped_; });
}

void ModelTable::Poll(const std::stop_token& stop) {
  auto next_poll = Clock::now() + Seconds(options_.poll_seconds);
  std::unique_lock lock(mutex_);
  while (true) {
    const auto soonest = std::min(next_poll, Clock::now() + Seconds(kSecondsBetweenLooks));
    changed_.wait_until(lock, stop, soonest, [] { return false; });
    changed_.wait_until(lock, stop, next_poll, [this] { return !waiters_.empty(); });
    if (stop.stop_requested()) break;
    lock.unlock();
    const bool poll = Clock::now() >= next_poll;
    const absl::Status looked = Catching([&] { return Look(poll), absl::OkStatus(); });
    if (!looked.ok()) ReportError(absl::StrCat("cannot follow the registry: ", looked.message()));
    if (poll) next_poll = Clock::now() + Seconds(options_.poll_seconds);
    lock.lock();
  }
  stopped_ = true;
  changed_.notify_all();
}

void ModelTable::Look(bool poll) {
  std::unique_lock lock(mutex_);
  const auto start = Clock::now();
  std::set<std::string> asked;
  for (const Waiter& waiter : waiters_) asked.insert(waiter.model);
  lock.unlock();

  const auto fresh = std::make_shared<const Snapshot>(reloader_.Look(asked, poll));
  lock.lock();
  std::shared_ptr<const Snapshot> old = std::exchange(snapshot_, fresh);
  lock.unlock();
  if (fresh->ready != old->ready) options_.on_ready(fresh->ready);
  for (Waiter& waiter : TakeWaiters(start)) waiter.then(LookUp(*fresh, waiter.model));

  // Otherwise the allocator would keep the room of every version that it has held.
  const bool swapped = old->loaded != fresh->loaded;
  old.reset();
  if (swapped) malloc_trim(0);
}

std::deque<ModelTable::Waiter> ModelTable::TakeWaiters(Clock::time_point until) {
  std::deque<Waiter> taken;
  const std::scoped_lock lock(mutex_);
  for (; !waiters_.empty() && waiters_.front().since < until; waiters_.pop_front()) {
    taken.push_back(std::move(waiters_.front()));
  }
  return taken;
}

void ModelTable::GiveUpOnWaiters(const std::stop_token& stop) {
  const Clock::duration patience = Seconds(options_.patience_seconds);
  while (!stop.stop_requested()) {
    {
      std::unique_lock lock(mutex_);
      const auto oldest = waiters_.empty() ? Clock::now() : waiters_.front().since;
      changed_.wait_until(lock, stop, oldest + patience, [] { return false; });
    }
    for (Waiter& waiter : TakeWaiters(Clock::now() - patience)) {
      waiter.then(absl::UnavailableError("the server is still reading its registry"));
    }
  }
}

}  // namespace rbserve
