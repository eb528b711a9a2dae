#include "server/admission.h"

#include <algorithm>

#include "absl/strings/str_format.h"

namespace rbserve {
namespace {

// A refusal costs gRPC some 50 µs, so these are a twentieth of a thread.
constexpr double kRefusalsPerSecond = 1000;
constexpr double kLongestPause = 0.25;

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

absl::Status Admission::CheckDoor(Lane lane, double seconds_left, size_t unread) const {
  std::unique_lock lock(mutex_);
  const size_t bytes = accounts_[lane].bytes;
  const double growth = 1 + unread / std::max<double>(accounts_[lane].booked, 1);
  const double wait = growth * Wait(lane);
  const double least_wait = growth * WaitOfOne(lane, 0);
  lock.unlock();
  if (bytes >= limits_.bytes / 2) return TooLarge(bytes);
  if (wait >= limits_.wait_seconds / 2) return TooLong(wait);
  if (least_wait > 0 && least_wait > seconds_left / 3) return TooLate(least_wait);
  return absl::OkStatus();
}

double Admission::PauseBeforeRefusal() {
  const auto now = Clock::now();
  const std::scoped_lock lock(mutex_);
  // A quiet spell earns a burst.
  next_refusal_ = std::clamp(next_refusal_ + Seconds(1 / (kRefusalsPerSecond * threads_)),
                             now - Seconds(kLongestPause), now + Seconds(kLongestPause));
  return std::max(std::chrono::duration<double>(next_refusal_ - now).count(), 0.0);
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

absl::Status Admission::Ticket::Hold(size_t bytes) {
  const std::scoped_lock lock(admission_.mutex_);
  if (admission_.closed_) return absl::UnavailableError("the server is stopping");
  Account& account = admission_.accounts_[lane_];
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

void Admission::Ticket::Settle(size_t bytes) {
  if (!accepted_ && bytes == bytes_) return;
  const std::scoped_lock lock(admission_.mutex_);
  Account& account = admission_.accounts_[lane_];
  account.bytes += bytes - std::exchange(bytes_, bytes);
  if (std::exchange(booked_, false)) {
    account.seconds -= seconds_;
    account.capped_seconds -= admission_.Capped(seconds_);
    // Rounding must not add up over a night.
    if (--account.booked == 0) account.seconds = account.capped_seconds = 0;
  }
  if (std::exchange(accepted_, false) && --account.calls == 0) admission_.idle_.notify_all();
}

}  // namespace rbserve
