// The threads that do all of the server's scoring, whatever the kind of model.
//
// A worker alternates between the lanes. In each it starts the calls that have arrived, and then
// scores one slice: some milliseconds' worth of the rows that wait for one model, from as many
// calls as have them. It never waits for a slice to fill.
#pragma once

#include <condition_variable>
#include <deque>
#include <list>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "common/model/score.h"
#include "server/served_model.h"

namespace rbserve {

// The rows of one call. Several workers may call these at once, for different rows. The scheduler
// lets go of a job when each row is delivered or dropped.
class Job {
 public:
  virtual ~Job() = default;

  // Once this is false it stays so, and the rows that are left are dropped.
  virtual bool Wanted() const = 0;
  virtual absl::StatusOr<Candidate> Fetch(size_t row) const = 0;
  virtual void Deliver(size_t row, const absl::StatusOr<Prediction>& scored) = 0;
  // The fault is the server's, such as a lack of memory, and no row's.
  virtual void Fail(absl::Status status) = 0;
};

struct Work {
  std::shared_ptr<Job> job;
  std::shared_ptr<const ServedModel> served;
  bool with_uncertainty = false;
  size_t rows = 0;
};

// Safe to call from many threads, its own too. Destruction finishes all that was given.
class Scheduler {
 public:
  explicit Scheduler(int threads);

  // Runs a short task, such as parsing a request. It must not throw.
  void Start(Lane lane, absl::AnyInvocable<void()> task);
  void Score(Lane lane, Work work);

 private:
  struct Waiting : Work {
    size_t next = 0;
    double turn_seconds = 0;
  };
  struct Queue {
    std::deque<absl::AnyInvocable<void()>> tasks;
    std::list<Waiting> waiting;
    size_t rows = 0;
  };
  struct Part : Work {
    size_t first = 0;  // With `rows` after it.
  };

  void Serve(const std::stop_token& stop);
  bool HasWork() const;
  void RunTasks(Lane lane, std::unique_lock<std::mutex>& lock);
  std::vector<Part> TakeSlice(Lane lane);
  static void ScoreSlice(Lane lane, std::vector<Part> parts);

  std::mutex mutex_;
  std::condition_variable_any wake_;
  PerLane<Queue> queues_;
  size_t idle_workers_ = 0;
  std::vector<std::jthread> workers_;  // Last, so that they end first.
};

}  // namespace rbserve
