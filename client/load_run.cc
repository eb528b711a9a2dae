#include "client/load_run.h"

#include <condition_variable>
#include <mutex>
#include <thread>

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
      : method_("/rbserve.v1.Scorer/" + method),
        timeout_(connection.timeout_seconds()),
        plan_(plan) {
    for (const auto& channel : connection.Channels()) stubs_.emplace_back(channel);
    for (const std::string& request : requests) {
      const grpc::Slice slice(request);
      requests_.emplace_back(&slice, 1);
    }
  }

  LoadResult Go() {
    start_ = Clock::now();
    if (plan_.rate > 0) {
      SendAtRate();
    } else {
      for (int i = 0; i < plan_.in_flight; ++i) Send(Now());
    }
    std::unique_lock lock(mutex_);
    ended_.wait(lock, [this] { return in_flight_ == 0; });
    return std::move(result_);
  }

 private:
  struct Call {
    grpc::ClientContext context;
    grpc::ByteBuffer request;
    grpc::ByteBuffer response;
  };

  double Now() const { return SecondsSince(start_); }

  void SendAtRate() {
    Random random = MakeRandom(plan_.seed);
    std::exponential_distribution<double> gap(plan_.rate);
    double due = gap(random);
    while (due < plan_.seconds && Now() < plan_.seconds + 0.1) {
      std::this_thread::sleep_until(start_ + Seconds(due));
      Send(due);
      due += gap(random);
    }
    const std::scoped_lock lock(mutex_);
    result_.unsent += std::max(plan_.seconds - due, 0.0) * plan_.rate;
  }

  void Send(double due) {
    std::unique_lock lock(mutex_);
    if (in_flight_ == kMostInFlight) return void(++result_.unsent);
    ++in_flight_;
    const auto call = std::make_shared<Call>();
    grpc::GenericStub& stub = stubs_[sent_ % stubs_.size()];
    call->request = requests_[sent_++ % requests_.size()];
    lock.unlock();
    call->context.set_deadline(DeadlineIn(timeout_));
    stub.UnaryCall(&call->context, method_, {}, &call->request, &call->response,
                   [this, call, due](const grpc::Status& status) { Record(status, due); });
  }

  void Record(const grpc::Status& status, double due) {
    const double now = Now();
    if (plan_.rate == 0 && now < plan_.seconds) Send(now);
    const auto code = static_cast<absl::StatusCode>(status.error_code());
    const std::scoped_lock lock(mutex_);
    result_.latencies[code].push_back(now - due);
    result_.answered_in_time += status.ok() && now <= plan_.seconds;
    if (result_.first_error.ok()) result_.first_error = {code, status.error_message()};
    if (--in_flight_ == 0) ended_.notify_all();
  }

  std::vector<grpc::GenericStub> stubs_;
  std::string method_;
  double timeout_;
  LoadPlan plan_;
  std::vector<grpc::ByteBuffer> requests_;
  Clock::time_point start_;
  std::mutex mutex_;
  std::condition_variable ended_;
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
