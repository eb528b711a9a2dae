#include "server/admission.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_format.h"

namespace rbserve {
namespace {

// The longest that a call waits unread, and how often room is looked for meanwhile.
constexpr double kLongestWait = 0.35;
constexpr double kPollSeconds = 0.01;
// A batch that is being read counts as a typical one for this long. After that its caller is slow
// or stalled, and must not keep others out. gRPC's memory quota bounds what it has sent.
constexpr double kUploadSeconds = 0.15;
// With no call to go by, this many may start at once.
constexpr size_t kUploadsWhenIdle = 32;

absl::Status Busy(std::string_view cause) {
  return absl::ResourceExhaustedError(
      absl::StrFormat("the server is busy: %s; call again after a pause", cause));
}

absl::Status TooLong(double wait) {
  return Busy(absl::StrFormat("%.2g s of work is waiting", wait));
}

absl::Status TooLate(double wait) {
  return Busy(absl::StrFormat("%.2g s of work is waiting, and the deadline is too near", wait));
}

absl::Status TooLarge(size_t bytes) {
  return Busy(absl::StrFormat("%d MiB of requests are waiting", bytes >> 20));
}

// The lanes take turns, so the other delays this one by no more than its own length.
double Sharing(double own, double other) { return own + std::min(own, other); }

}  // namespace

Admission::Admission(Limits limits, int threads)
    : limits_(limits),
      threads_(threads),
      thread_([this](const std::stop_token& stop) { ServeWaiters(stop); }) {}

// Calls take turns too, so one huge batch is no reason to turn the rest away.
double Admission::Capped(double seconds) const {
  return std::min(seconds, limits_.wait_seconds * threads_ / 8);
}

double Admission::Wait(Lane lane) const {
  return Sharing(accounts_[lane].capped_seconds, accounts_[Other(lane)].seconds) / threads_;
}

// Each of the others delays a call by no more than a turn for each of that call's own.
double Admission::WaitOfOne(Lane lane, double seconds) const {
  const Account& account = accounts_[lane];
  const double ahead = std::min(account.seconds, account.booked * std::max(seconds, kTurnSeconds));
  return Sharing(ahead, accounts_[Other(lane)].seconds) / threads_;
}

absl::Status Admission::TryStartRead(Ticket& ticket, double seconds_left, Clock::time_point now) {
  const Lane lane = ticket.lane_;
  Account& account = accounts_[lane];
  auto& uploads = account.uploads;
  while (!uploads.empty() && now - uploads.begin()->second > Seconds(kUploadSeconds)) {
    uploads.erase(uploads.begin());
  }
  if (account.calls == 0 && uploads.size() >= kUploadsWhenIdle) {
    return Busy("many requests are arriving");
  }
  const double growth = 1 + uploads.size() / std::max<double>(account.calls, 1);
  const size_t bytes = growth * account.bytes;
  if (bytes >= limits_.bytes / 2) return TooLarge(bytes);
  const double wait = growth * Wait(lane);
  if (wait >= limits_.wait_seconds / 2) return TooLong(wait);
  const double least_wait = growth * WaitOfOne(lane, 0);
  if (least_wait > 0 && least_wait > seconds_left / 3) return TooLate(least_wait);
  // A Score request is small, and arrives with its call.
  if (lane == Lane::kBatch) uploads[ticket.upload_ = ++uploads_begun_] = now;
  return absl::OkStatus();
}

void Admission::ServeWaiters(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (has_waiters_.wait(lock, stop, [this] { return !waiters_.empty(); })) {
    lock.unlock();
    std::this_thread::sleep_for(Seconds(kPollSeconds));
    lock.lock();
    const auto now = Clock::now();
    // Newest first, so that a burst of stalled callers does not delay the next caller. Once one
    // finds no room, the older ones of its lane wait behind it.
    PerLane<absl::Status> full;
    std::vector<Waiter> settled;
    for (Waiter& waiter : std::exchange(waiters_, {})) {
      absl::Status& room = full[waiter.ticket->lane_];
      const double seconds_left = std::chrono::duration<double>(waiter.deadline - now).count();
      if (room.ok()) room = TryStartRead(*waiter.ticket, seconds_left, now);
      if (room.ok() || now >= waiter.refuse_at) {
        waiter.outcome = room;
        settled.push_back(std::move(waiter));
      } else {
        waiters_.push_back(std::move(waiter));
      }
    }
    lock.unlock();
    for (Waiter& waiter : settled) waiter.then(std::move(waiter.outcome));
    lock.lock();
  }
}

Admission::Load Admission::load(Lane lane) const {
  const std::scoped_lock lock(mutex_);
  return accounts_[lane];
}

uint64_t Admission::booked_calls() const {
  const std::scoped_lock lock(mutex_);
  return booked_calls_;
}

bool Admission::CloseWhenIdle(double seconds) {
  std::unique_lock lock(mutex_);
  closed_ = idle_.wait_for(lock, Seconds(seconds), [this] {
    return accounts_[Lane::kSingle].calls + accounts_[Lane::kBatch].calls == 0;
  });
  return closed_;
}

void Admission::Ticket::WaitForRoom(double seconds_left,
                                    absl::AnyInvocable<void(absl::Status)> then) {
  const auto now = Clock::now();
  const double patience =
      std::min({kLongestWait, admission_.limits_.wait_seconds / 10, seconds_left / 3});
  std::unique_lock lock(admission_.mutex_);
  absl::Status room = admission_.TryStartRead(*this, seconds_left, now);
  if (room.ok() || patience < kPollSeconds) {
    lock.unlock();
    return then(std::move(room));
  }
  constexpr double kNoDeadline = 1e6;  // More would overflow the clock.
  admission_.waiters_.push_front({this, now + Seconds(std::min(seconds_left, kNoDeadline)),
                                  now + Seconds(patience), std::move(then)});
  admission_.has_waiters_.notify_one();
}

absl::Status Admission::Ticket::Hold(size_t bytes) {
  const std::scoped_lock lock(admission_.mutex_);
  if (admission_.closed_) return absl::UnavailableError("the server is stopping");
  Account& account = admission_.accounts_[lane_];
  account.uploads.erase(std::exchange(upload_, 0));
  const size_t others = account.bytes - bytes_;
  if (others > 0 && others + bytes > admission_.limits_.bytes) return TooLarge(others);
  account.bytes = others + bytes;
  bytes_ = bytes;
  account.calls += !std::exchange(accepted_, true);
  return absl::OkStatus();
}

absl::Status Admission::Ticket::Book(double seconds, double seconds_left) {
  const std::scoped_lock lock(admission_.mutex_);
  Account& account = admission_.accounts_[lane_];
  if (const double wait = admission_.Wait(lane_); wait >= admission_.limits_.wait_seconds) {
    return TooLong(wait);
  }
  // Work that ends after its deadline is wasted. The half allows for a poor estimate.
  const double wait = admission_.WaitOfOne(lane_, seconds);
  if (wait > 0 && wait > (seconds_left - seconds / admission_.threads_) / 2) return TooLate(wait);
  booked_ = true;
  seconds_ = seconds;
  ++admission_.booked_calls_;
  ++account.booked;
  account.seconds += seconds;
  account.capped_seconds += admission_.Capped(seconds);
  return absl::OkStatus();
}

void Admission::Ticket::Release() {
  if (!accepted_ && upload_ == 0) return;
  const std::scoped_lock lock(admission_.mutex_);
  Account& account = admission_.accounts_[lane_];
  account.uploads.erase(std::exchange(upload_, 0));
  account.bytes -= std::exchange(bytes_, 0);
  if (std::exchange(booked_, false)) {
    account.seconds -= seconds_;
    account.capped_seconds -= admission_.Capped(seconds_);
    // Rounding must not add up over a night.
    if (--account.booked == 0) account.seconds = account.capped_seconds = 0;
  }
  if (std::exchange(accepted_, false) && --account.calls == 0) admission_.idle_.notify_all();
}

}  // namespace rbserve
