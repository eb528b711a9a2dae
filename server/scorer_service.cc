#include "server/scorer_service.h"

#include <algorithm>

#include "common/base/status.h"
#include "common/model/score.h"
#include "common/wire/wire.h"
#include "server/request.h"

namespace rbserve {
namespace {

template <typename Response>
void Answer(grpc::ServerUnaryReactor& reactor, const absl::Status& status, const Response& response,
            grpc::ByteBuffer* bytes) {
  bool owned = false;
  reactor.Finish(status.ok()
                     ? grpc::SerializationTraits<Response>::Serialize(response, bytes, &owned)
                     : grpc::Status(static_cast<grpc::StatusCode>(status.code()),
                                    std::string(status.message())));
}

template <typename Response>
void NameVersion(const ServedModel& served, Response& response) {
  response.set_model(served.id.name);
  response.set_version(served.id.version);
  response.set_threshold(served.threshold);
}

void FillResult(const std::string& id, const absl::StatusOr<Prediction>& scored, float threshold,
                v1::Result& result) {
  result.set_id(id);
  if (!scored.ok()) {
    result.set_error(scored.status().message());
    return;
  }
  v1::Prediction& prediction = *result.mutable_prediction();
  prediction.set_score(scored->score);
  prediction.set_real(scored->score >= threshold);
  if (scored->uncertainty) prediction.set_uncertainty(*scored->uncertainty);
  prediction.mutable_flags()->Assign(scored->flags.begin(), scored->flags.end());
}

absl::Status ScoreOne(ModelTable& models, const grpc::ByteBuffer& bytes,
                      v1::ScoreResponse& response) {
  v1::ScoreRequest request;
  RB_RETURN_IF_ERROR(ParseRequest(bytes, request));
  RB_ASSIGN_OR_RETURN(const auto served, models.Find(request.model()));
  const auto fetch = [&](size_t) {
    return CandidateFromWire(request.candidate(), served->model->input().planes);
  };
  const auto scored = ScoreCandidates(*served->model, 1, fetch, request.with_uncertainty());
  RB_RETURN_IF_ERROR(scored[0].status());
  NameVersion(*served, response);
  FillResult(request.candidate().id(), scored[0], served->threshold, *response.mutable_result());
  return absl::OkStatus();
}

// One ScoreBatch call, shared by the tasks that score its chunks. It answers when the last lets go.
class BatchCall {
 public:
  BatchCall(grpc::ServerUnaryReactor& reactor, grpc::ByteBuffer& answer)
      : reactor_(reactor), answer_(answer) {}
  BatchCall(const BatchCall&) = delete;
  BatchCall& operator=(const BatchCall&) = delete;

  ~BatchCall() { Answer(reactor_, status_, response_, &answer_); }

  // Returns how many candidates there are to score.
  size_t Start(const grpc::ByteBuffer& bytes, ModelTable& models) {
    status_ = Prepare(bytes, models);
    return response_.results_size();
  }

  // Different chunks may run at once.
  void ScoreChunk(size_t first) {
    const size_t count = std::min(kScoringChunk, request_.candidates_size() - first);
    const auto fetch = [&](size_t i) {
      return CandidateFromWire(request_.candidates(first + i), served_->model->input().planes);
    };
    const auto scored = ScoreCandidates(*served_->model, count, fetch, request_.with_uncertainty());
    for (size_t i = 0; i < count; ++i) {
      FillResult(request_.candidates(first + i).id(), scored[i], served_->threshold,
                 *results_[first + i]);
    }
  }

 private:
  absl::Status Prepare(const grpc::ByteBuffer& bytes, ModelTable& models) {
    RB_RETURN_IF_ERROR(ParseRequest(bytes, request_));
    RB_ASSIGN_OR_RETURN(served_, models.Find(request_.model()));
    NameVersion(*served_, response_);
    for (int i = 0; i < request_.candidates_size(); ++i) {
      results_.push_back(response_.add_results());
    }
    return absl::OkStatus();
  }

  grpc::ServerUnaryReactor& reactor_;
  grpc::ByteBuffer& answer_;
  absl::Status status_;
  std::shared_ptr<const ServedModel> served_;
  v1::ScoreBatchRequest request_;
  v1::ScoreBatchResponse response_;
  std::vector<v1::Result*> results_;
};

}  // namespace

grpc::ServerUnaryReactor* ScorerService::Score(grpc::CallbackServerContext* context,
                                               const grpc::ByteBuffer* request,
                                               grpc::ByteBuffer* response) {
  grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
  workers_.Submit([=, this] {
    v1::ScoreResponse scored;
    const absl::Status status = ScoreOne(models_, *request, scored);
    Answer(*reactor, status, scored, response);
  });
  return reactor;
}

grpc::ServerUnaryReactor* ScorerService::ScoreBatch(grpc::CallbackServerContext* context,
                                                    const grpc::ByteBuffer* request,
                                                    grpc::ByteBuffer* response) {
  grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
  workers_.Submit([=, this] {
    const auto call = std::make_shared<BatchCall>(*reactor, *response);
    const size_t count = call->Start(*request, models_);
    for (size_t first = kScoringChunk; first < count; first += kScoringChunk) {
      workers_.Submit([call, first] { call->ScoreChunk(first); });
    }
    if (count > 0) call->ScoreChunk(0);
  });
  return reactor;
}

grpc::ServerUnaryReactor* ScorerService::ListModels(grpc::CallbackServerContext* context,
                                                    const grpc::ByteBuffer* /*request*/,
                                                    grpc::ByteBuffer* response) {
  grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
  workers_.Submit([=, this] { Answer(*reactor, absl::OkStatus(), models_.List(), response); });
  return reactor;
}

}  // namespace rbserve
