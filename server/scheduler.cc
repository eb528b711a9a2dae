#include "server/scheduler.h"

#include <algorithm>

#include "common/base/clock.h"
#include "common/base/status.h"

namespace rbserve {
namespace {

// Whose worker this thread is.
thread_local const Scheduler* current = nullptr;

}  // namespace

Scheduler::Scheduler(int threads) {
  for (int i = 0; i < threads; ++i) {
    workers_.emplace_back([this](const std::stop_token& stop) { Serve(stop); });
  }
}

void Scheduler::Start(Lane lane, absl::AnyInvocable<void()> task) {
  {
    const std::scoped_lock lock(mutex_);
    queues_[lane].tasks.push_back(std::move(task));
  }
  wake_.notify_one();
}

void Scheduler::Score(Lane lane, Work work) {
  if (work.rows == 0) return;
  std::unique_lock lock(mutex_);
  const size_t rows = work.rows;
  queues_[lane].waiting.push_back({std::move(work)});
  queues_[lane].rows += rows;
  lock.unlock();
  // A worker that gave the work is about to take it, and will wake another if there is more.
  if (this != current) wake_.notify_one();
}

bool Scheduler::HasWork() const {
  return std::ranges::any_of(queues_.values, [](const Queue& queue) {
    return !queue.tasks.empty() || !queue.waiting.empty();
  });
}

void Scheduler::Serve(const std::stop_token& stop) {
  current = this;
  std::unique_lock lock(mutex_);
  for (Lane lane = Lane::kSingle;; lane = Other(lane)) {
    ++idle_workers_;
    const bool has_work = wake_.wait(lock, stop, [this] { return HasWork(); });
    --idle_workers_;
    if (!has_work) return;
    RunTasks(lane, lock);
    std::vector<Part> slice = TakeSlice(lane);
    if (slice.empty()) continue;
    const bool has_more = HasWork();
    lock.unlock();
    if (has_more) wake_.notify_one();
    ScoreSlice(lane, std::move(slice));
    lock.lock();
  }
}

void Scheduler::RunTasks(Lane lane, std::unique_lock<std::mutex>& lock) {
  auto& tasks = queues_[lane].tasks;
  for (const auto start = Clock::now(); !tasks.empty() && SecondsSince(start) < kSliceSeconds;) {
    absl::AnyInvocable<void()> task = std::move(tasks.front());
    tasks.pop_front();
    lock.unlock();
    std::exchange(task, nullptr)();
    lock.lock();
  }
}

std::vector<Scheduler::Part> Scheduler::TakeSlice(Lane lane) {
  Queue& queue = queues_[lane];
  std::vector<Part> parts;
  if (queue.waiting.empty()) return parts;
  const ServedModel* served = queue.waiting.front().served.get();
  const bool with_uncertainty = queue.waiting.front().with_uncertainty;
  const auto [fewest, most] = served->SliceRows(lane, with_uncertainty);
  const double per_row = served->pace(lane, with_uncertainty).SecondsPerRow();
  // Workers that have nothing to do get their share.
  size_t room = std::clamp((queue.rows + idle_workers_) / (idle_workers_ + 1), fewest, most);

  auto at = queue.waiting.begin();
  for (size_t seen = 0; room > 0 && at != queue.waiting.end() && seen < 2 * kScoringChunk; ++seen) {
    const auto one = at++;
    if (one->served.get() != served || one->with_uncertainty != with_uncertainty) continue;
    // An unwanted job goes whole, but still by way of a slice, to be let go outside the lock.
    const bool wanted = one->job->Wanted();
    const size_t rows = wanted ? std::min(room, one->rows - one->next) : one->rows - one->next;
    parts.push_back({{one->job, one->served, with_uncertainty, wanted ? rows : 0}, one->next});
    room -= parts.back().rows;
    queue.rows -= rows;
    one->next += rows;
    one->turn_seconds += rows * per_row;
    if (one->next == one->rows) {
      queue.waiting.erase(one);
    } else if (one->turn_seconds >= kTurnSeconds) {
      one->turn_seconds = 0;
      queue.waiting.splice(queue.waiting.end(), queue.waiting, one);
    }
  }
  return parts;
}

void Scheduler::ScoreSlice(Lane lane, std::vector<Part> parts) {
  const auto start = Clock::now();
  const std::shared_ptr<const ServedModel> served = parts.front().served;
  const bool with_uncertainty = parts.front().with_uncertainty;
  size_t scores = 0;
  size_t errors = 0;
  const absl::Status status = Catching([&] {
    std::vector<std::pair<Job*, size_t>> rows;
    for (const Part& part : parts) {
      for (size_t i = 0; i < part.rows; ++i) rows.emplace_back(part.job.get(), part.first + i);
    }
    const auto scored = ScoreCandidates(
        served->model(), rows.size(),
        [&](size_t i) { return rows[i].first->Fetch(rows[i].second); }, with_uncertainty);
    for (size_t i = 0; i < rows.size(); ++i) {
      rows[i].first->Deliver(rows[i].second, scored[i]);
      ++(scored[i].ok() ? scores : errors);
    }
    return absl::OkStatus();
  });
  if (!status.ok()) {
    for (const Part& part : parts) part.job->Fail(status);
  }
  // This answers the calls that are done, which is part of their cost.
  parts.clear();
  // A slice of bad rows says little of the model.
  if (scores > 0 && scores >= errors) {
    served->pace(lane, with_uncertainty).Observe(SecondsSince(start), scores);
  }
}

}  // namespace rbserve
