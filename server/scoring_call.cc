#include "server/scoring_call.h"

#include <atomic>

#include "common/base/status.h"
#include "common/image/limits.h"
#include "common/wire/wire.h"
#include "server/request.h"

namespace rbserve {
namespace {

// What a row takes beyond its bytes on the wire.
constexpr size_t kRowBytes = 512;
// Longer than any name, and short enough to copy.
constexpr size_t kLongestModel = 200;

// Whoever is working on the call shares it, and it answers when the last lets go. So no path can
// leave a caller waiting.
class ScoringCall : public Job, public std::enable_shared_from_this<ScoringCall> {
 public:
  ScoringCall(const Backend& backend, Lane lane, Caller& caller)
      : backend_(backend), lane_(lane), caller_(caller) {}
  ~ScoringCall() override {
    request_ = {};
    caller_.Answer(Catching([this] { return Response(); }));
  }

  // Runs one step of the call, unless nobody wants its answer.
  template <typename Step>
  void Try(Step step) {
    if (Wanted()) Fail(Catching(step));
  }

  absl::Status Parse(grpc::ByteBuffer& bytes) {
    RB_ASSIGN_OR_RETURN(const size_t length, InflatedLength(bytes));
    RB_RETURN_IF_ERROR(caller_.ticket().Hold(kCallBytes + length));
    RB_ASSIGN_OR_RETURN(request_, lane_ == Lane::kSingle ? ParseSingle(bytes) : ParseBatch(bytes));
    bytes.Clear();
    RB_RETURN_IF_ERROR(
        caller_.ticket().Hold(kCallBytes + length + kRowBytes * request_.candidates_size()));
    backend_.models.Find(
        request_.model().substr(0, kLongestModel),
        [call = shared_from_this()](const ModelTable::Found& found) {
          call->Try([&] { return found.ok() ? call->Queue(*found) : found.status(); });
        });
    return absl::OkStatus();
  }

  bool Wanted() const override {
    if (!dropped_ && (caller_.HasLeft() || caller_.SecondsLeft() <= 0)) dropped_ = true;
    return !dropped_;
  }

  absl::StatusOr<Candidate> Fetch(size_t row) const override {
    RB_RETURN_IF_ERROR(CheckIdLength(request_.candidates(row).id()));
    return CandidateFromWire(request_.candidates(row), served_->model().input().planes);
  }

  void Deliver(size_t row, const absl::StatusOr<Prediction>& scored) override {
    v1::Result& result = *results_[row];
    if (const std::string& id = request_.candidates(row).id(); id.size() <= kMaxIdBytes) {
      result.set_id(id);
    }
    if (!request_.synthetic()) served_->Count(scored);
    if (!scored.ok()) {
      if (lane_ == Lane::kSingle) return Fail(scored.status());
      return result.set_error(scored.status().message());
    }
    v1::Prediction& prediction = *result.mutable_prediction();
    prediction.set_score(scored->score);
    prediction.set_real(scored->score >= served_->threshold());
    if (scored->uncertainty) prediction.set_uncertainty(*scored->uncertainty);
    prediction.mutable_flags()->Assign(scored->flags.begin(), scored->flags.end());
  }

  void Fail(absl::Status status) override {
    if (!status.ok() && !dropped_.exchange(true)) failure_ = std::move(status);
  }

 private:
  absl::Status Queue(std::shared_ptr<const ServedModel> served) {
    const size_t rows = request_.candidates_size();
    const bool with_uncertainty = request_.with_uncertainty();
    const double seconds = rows * served->pace(lane_, with_uncertainty).SecondsPerRow();
    if (rows > 0) RB_RETURN_IF_ERROR(caller_.ticket().Book(seconds, caller_.SecondsLeft()));
    for (size_t i = 0; i < rows; ++i) results_.push_back(response_.add_results());
    served_ = served;
    backend_.scheduler.Score(lane_,
                             {shared_from_this(), std::move(served), with_uncertainty, rows});
    return absl::OkStatus();
  }

  template <typename Message>
  grpc::ByteBuffer Serialize(Message& response) const {
    response.set_model(served_->id().name);
    response.set_version(served_->id().version);
    response.set_fingerprint(served_->fingerprint());
    response.set_threshold(served_->threshold());
    const grpc::Slice slice(response.SerializeAsString());
    return {&slice, 1};
  }

  absl::StatusOr<grpc::ByteBuffer> Response() {
    RB_RETURN_IF_ERROR(failure_);
    if (dropped_) return absl::CancelledError("the caller has left");
    if (lane_ == Lane::kBatch) return Serialize(response_);
    v1::ScoreResponse single;
    single.mutable_result()->Swap(results_[0]);
    return Serialize(single);
  }

  const Backend backend_;
  const Lane lane_;
  Caller& caller_;
  v1::ScoreBatchRequest request_;
  std::shared_ptr<const ServedModel> served_;
  v1::ScoreBatchResponse response_;
  std::vector<v1::Result*> results_;
  mutable std::atomic<bool> dropped_ = false;
  absl::Status failure_;  // Written only by whoever sets `dropped_`.
};

}  // namespace

void StartScoringCall(const Backend& backend, Lane lane, grpc::ByteBuffer& request,
                      Caller& caller) {
  const absl::Status held = caller.ticket().Hold(kCallBytes + request.Length());
  if (!held.ok()) return caller.Answer(held);
  backend.scheduler.Start(lane, [call = std::make_shared<ScoringCall>(backend, lane, caller),
                                 &request] { call->Try([&] { return call->Parse(request); }); });
}

}  // namespace rbserve
