#include "server/scorer_service.h"

#include <atomic>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/strip.h"
#include "grpcpp/alarm.h"

namespace rbserve {
namespace {

// gRPC's own timer may fire a moment before our clock agrees.
constexpr double kDeadlineSlack = 0.02;

// One call, on the wire a stream of one message each way. It deletes itself.
class Exchange final : public grpc::ServerGenericBidiReactor, public Caller {
 public:
  Exchange(const Backend& backend, UploadGate& uploads, CallMetrics& metrics, Lane lane,
           const grpc::CallbackServerContext& context)
      : backend_(backend),
        uploads_(uploads),
        metrics_(metrics),
        lane_(lane),
        deadline_(context.deadline()),
        ticket_(backend.admission, lane) {
    if (!PassDoor(lane == Lane::kBatch ? uploads.waiting() : 0)) return;
    if (lane == Lane::kSingle) {
      StartRead(&request_);
      return;
    }
    uploads_.Enter(context.peer(), [this](UploadGate::Pass pass) {
      if (!PassDoor(0)) return false;
      pass_ = pass;
      StartRead(&request_);
      return true;
    });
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
  // Otherwise it refuses the call.
  bool PassDoor(size_t unread) {
    const absl::Status door = backend_.admission.CheckDoor(lane_, SecondsLeft(), unread);
    if (door.ok()) return true;
    const double pause = std::min(backend_.admission.PauseBeforeRefusal(), SecondsLeft() / 2);
    if (pause > 0) {
      // It may ring, and end this call, before Set has returned.
      const std::shared_ptr<grpc::Alarm> alarm = pause_ = std::make_shared<grpc::Alarm>();
      alarm->Set(DeadlineIn(pause), [this, door](bool) { Answer(door); });
    } else {
      Answer(door);
    }
    return false;
  }

  void OnReadDone(bool ok) override {
    // The next upload must find this one's bytes counted, and by then this call may be gone.
    const absl::Cleanup leave = [&uploads = uploads_, pass = pass_] {
      if (pass) uploads.Leave(*pass);
    };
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
  UploadGate& uploads_;
  CallMetrics& metrics_;
  const Lane lane_;
  const Clock::time_point start_ = Clock::now();
  const std::chrono::system_clock::time_point deadline_;
  Admission::Ticket ticket_;
  std::shared_ptr<grpc::Alarm> pause_;
  std::optional<UploadGate::Pass> pass_;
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
      return new Exchange(backend_, uploads_, metrics_, lane, *context);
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
