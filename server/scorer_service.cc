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
  Exchange(const Backend& backend, UnreadAnswers& unread, CallMetrics& metrics, Lane lane,
           grpc::CallbackServerContext& context)
      : backend_(backend),
        unread_(unread),
        metrics_(metrics),
        lane_(lane),
        call_(context.c_call()),
        deadline_(context.deadline()),
        ticket_(backend.admission, lane) {
    ticket_.WaitForRoom(SecondsLeft(), [this](const absl::Status& room) {
      room.ok() ? StartRead(&request_) : Answer(room);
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
    ticket_.Release();
    if (!response.ok()) {
      return Finish(
          {static_cast<grpc::StatusCode>(code_), std::string(response.status().message())});
    }
    response_.Swap(&*response);
    answer_key_ = unread_.Add(call_, kCallBytes + response_.Length());
    StartWriteAndFinish(&response_, {}, grpc::Status::OK);
  }

 private:
  void OnReadDone(bool ok) override {
    if (ok) return StartScoringCall(backend_, lane_, request_, *this);
    Answer(absl::CancelledError("the request did not arrive"));
  }
  void OnCancel() override { cancelled_ = true; }
  void OnDone() override {
    if (answer_key_ > 0) unread_.Remove(answer_key_);
    // A score that came too late did its caller no good.
    if (code_ == absl::StatusCode::kOk && cancelled_) {
      code_ = SecondsLeft() < kDeadlineSlack ? absl::StatusCode::kDeadlineExceeded
                                             : absl::StatusCode::kCancelled;
    }
    metrics_.Count(MethodName(lane_), code_, SecondsSince(start_));
    delete this;
  }

  const Backend backend_;
  UnreadAnswers& unread_;
  CallMetrics& metrics_;
  const Lane lane_;
  grpc_call* const call_;
  const Clock::time_point start_ = Clock::now();
  const std::chrono::system_clock::time_point deadline_;
  Admission::Ticket ticket_;
  uint64_t answer_key_ = 0;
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
      return new Exchange(backend_, unread_, metrics_, lane, *context);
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
