#include "client/load_run.h"

#include "common/base/clock.h"
#include "common/base/random.h"
#include "grpcpp/generic/generic_stub.h"
#include "grpcpp/grpcpp.h"

namespace rbserve {
namespace {

// Bounds our own memory, against a server that answers nothing.
constexpr size_t kMostInFlight = 50'000;

class Run {
 public:
  Run(const Connection& connection, const std::string& method,
      const std::vector<std::string>& requests, const LoadPlan& plan)
      : stub_(connection.channel()),
        method_("/rbserve.v1.Scorer/" + method),
        timeout_(connection.timeout_seconds()),
        plan_(plan) {
    for (const std::string& request : requests) {
      const grpc::Slice slice(request);
      requests_.emplace_back(&slice, 1);
    }
  }

  LoadResult Go() {
    start_ = Clock::now();
    plan_.rate > 0 ? AtRate() : BackToBack();
    while (in_flight_ > 0) Collect(1);
    return std::move(result_);
  }

 private:
  struct Call {
    double due = 0;
    grpc::ClientContext context;
    grpc::ByteBuffer response;
    grpc::Status status;
  };

  double Now() const { return SecondsSince(start_); }

  void BackToBack() {
    while (Now() < plan_.seconds) {
      if (std::cmp_less(in_flight_, plan_.in_flight)) {
        Send(Now());
      } else {
        Collect(plan_.seconds - Now());
      }
    }
  }

  void AtRate() {
    Random random = MakeRandom(plan_.seed);
    std::exponential_distribution<double> gap(plan_.rate);
    double due = gap(random);
    while (due < plan_.seconds && Now() < plan_.seconds + 0.1) {
      // gRPC's timers go by whole milliseconds, so the last one is spent in looking.
      while (Collect(due - Now() - 0.002) || Now() < due) {
      }
      in_flight_ < kMostInFlight ? Send(due) : void(++result_.unsent);
      due += gap(random);
    }
    result_.unsent += std::max(plan_.seconds - due, 0.0) * plan_.rate;
  }

  void Send(double due) {
    Call* call = new Call{due};
    call->context.set_deadline(DeadlineIn(timeout_));
    const auto reader = stub_.PrepareUnaryCall(&call->context, method_,
                                               requests_[sent_++ % requests_.size()], &queue_);
    reader->StartCall();
    reader->Finish(&call->response, &call->status, call);
    ++in_flight_;
  }

  // Whether a call ended within `seconds`.
  bool Collect(double seconds) {
    void* tag = nullptr;
    bool ok = false;
    const gpr_timespec until = seconds > 0 ? grpc::TimePoint(DeadlineIn(seconds)).raw_time()
                                           : gpr_inf_past(GPR_CLOCK_REALTIME);
    if (queue_.AsyncNext(&tag, &ok, until) != grpc::CompletionQueue::GOT_EVENT) return false;
    const std::unique_ptr<Call> call(static_cast<Call*>(tag));
    --in_flight_;
    const auto code = static_cast<absl::StatusCode>(call->status.error_code());
    const double now = Now();
    result_.latencies[code].push_back(now - call->due);
    result_.answered_in_time += call->status.ok() && now <= plan_.seconds;
    if (result_.first_error.ok()) result_.first_error = {code, call->status.error_message()};
    return true;
  }

  grpc::GenericStub stub_;
  grpc::CompletionQueue queue_;
  std::string method_;
  double timeout_;
  LoadPlan plan_;
  std::vector<grpc::ByteBuffer> requests_;
  Clock::time_point start_;
  size_t sent_ = 0;
  size_t in_flight_ = 0;
  LoadResult result_;
};

}  // namespace

LoadResult RunLoad(const Connection& connection, const std::string& method,
                   const std::vector<std::string>& requests, const LoadPlan& plan) {
  return Run(connection, method, requests, plan).Go();
}

}  // namespace rbserve
