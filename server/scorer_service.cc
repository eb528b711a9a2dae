#include "server/scorer_service.h"

#include <atomic>

#include "absl/strings/strip.h"

namespace rbserve {
namespace {

// gRPC's own timer may fire a moment before our clock agrees.
constexpr double kDeadlineSlack = 0.02;

// One call, on the wire a stream of one message each way. It deletes itself.
class Exchange final : public grpc::ServerGenericBidiReactor, public Caller {
 public:
  Exchange(const Backend& backend, CallMetrics& metrics, Lane lane,
           std::chrono::system_clock::time_point deadline)
      : backend_(backend),
        metrics_(metrics),
        lane_(lane),
        deadline_(deadline),
        ticket_(backend.admission, lane) {
    const absl::Status door = backend.admission.CheckDoor(lane, SecondsLeft());
    door.ok() ? StartRead(&request_) : Answer(door);
  }

  Admission::Ticket& ticket() override { return ticket_; }
  double SecondsLeft() const override {
    return std::chrono::duration<double>(deadline_ - std::chrono::system_clock::now()).count();
  }
  bool HasLeft() const override { return cancelled_; }

  void Answer(absl::StatusOr<grpc::ByteBuffer> response) override {
    if (absl::IsCancelled(response.status()) && SecondsLeft() < kDeadlineSlack) {
      response = absl::DeadlineExceededError("the deadline passed before the call was scored");
    }
    code_ = response.status().code();
    request_.Clear();
    if (response.ok()) response_.Swap(&*response);
    ticket_.Settle(response_.Length());
    if (response.ok()) return StartWriteAndFinish(&response_, {}, grpc::Status::OK);
    Finish({static_cast<grpc::StatusCode>(code_), std::string(response.status().message())});
  }

 private:
  void OnReadDone(bool ok) override {
    if (ok) return StartScoringCall(backend_, lane_, request_, *this);
    Answer(absl::CancelledError("the request did not arrive"));
  }
  void OnCancel() override { cancelled_ = true; }
  void OnDone() override {
    // A score that came too late did its caller no good.
    if (code_ == absl::StatusCode::kOk && cancelled_) {
      code_ = SecondsLeft() < kDeadlineSlack ? absl::StatusCode::kDeadlineExceeded
                                             : absl::StatusCode::kCancelled;
    }
    metrics_.Count(MethodName(lane_), code_, SecondsSince(start_));
    delete this;
  }

  const Backend backend_;
  CallMetrics& metrics_;
  const Lane lane_;
  const Clock::time_point start_ = Clock::now();
  const std::chrono::system_clock::time_point deadline_;
  Admission::Ticket ticket_;
  grpc::ByteBuffer request_;
  grpc::ByteBuffer response_;
  absl::StatusCode code_ = absl::StatusCode::kOk;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace

grpc::ServerGenericBidiReactor* ScoringService::CreateReactor(
    grpc::GenericCallbackServerContext* context) {
  std::string_view method = context->method();
  if (absl::ConsumePrefix(&method, "/rbserve.v1.Scorer/")) {
    for (const Lane lane : kLanes) {
      if (method != MethodName(lane)) continue;
      return new Exchange(backend_, metrics_, lane, context->deadline());
    }
  }
  return CallbackGenericService::CreateReactor(context);
}

grpc::ServerUnaryReactor* ListingService::ListModels(grpc::CallbackServerContext* context,
                                                     const grpc::ByteBuffer* /*request*/,
                                                     grpc::ByteBuffer* response) {
  const auto start = Clock::now();
  const grpc::Slice slice(models_.snapshot()->listing.SerializeAsString());
  *response = grpc::ByteBuffer(&slice, 1);
  metrics_.Count(kListModels, absl::StatusCode::kOk, SecondsSince(start));
  grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
  reactor->Finish(grpc::Status::OK);
  return reactor;
}

}  // namespace rbserve
