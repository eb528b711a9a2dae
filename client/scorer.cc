#include "client/scorer.h"

#include <algorithm>
#include <chrono>

#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/wire/wire.h"

namespace rbserve {
namespace {

constexpr size_t kBatchRows = 4096;
constexpr size_t kBatchBytes = 16 << 20;

}  // namespace

size_t NextBatchRows(size_t rows, double seconds, double timeout) {
  // A fifth leaves room for a server that gets busier.
  return std::clamp<double>(rows * timeout / 5 / seconds, 1, kBatchRows);
}

absl::StatusOr<Scorer> Scorer::Connect(const ClientOptions& options) {
  Connection connection(options.server, options.timeout);
  v1::ScoreBatchRequest question;
  question.set_model(options.model);
  RB_ASSIGN_OR_RETURN(const v1::ScoreBatchResponse answer, connection.ScoreBatch(question));
  RB_ASSIGN_OR_RETURN(const v1::ListModelsResponse listing, connection.ListModels());
  for (const v1::ModelInfo& model : listing.models()) {
    if (model.name() != answer.model() || model.version() != answer.version()) continue;
    RB_ASSIGN_OR_RETURN(std::vector<Plane> planes,
                        ParsePlanes({model.planes().begin(), model.planes().end()}));
    return Scorer(std::move(connection), options, model, std::move(planes));
  }
  return absl::NotFoundError(
      absl::StrCat(options.server, " does not list ", answer.model(), "@", answer.version()));
}

Scorer::Scorer(Connection connection, const ClientOptions& options, v1::ModelInfo model,
               std::vector<Plane> planes)
    : connection_(std::move(connection)),
      model_(std::move(model)),
      planes_(std::move(planes)),
      threshold_(options.threshold.value_or(model_.threshold())),
      timeout_(options.timeout) {
  request_.set_model(absl::StrCat(model_.name(), "@", model_.version()));
  request_.set_with_uncertainty(options.with_uncertainty);
}

void Scorer::Add(std::string id, const absl::StatusOr<Candidate>& candidate) {
  // Ids stay here: results come in order, and a file's name need not be the UTF-8 of the wire.
  v1::Result& result = waiting_.emplace_back();
  result.set_id(std::move(id));
  if (candidate.ok()) {
    v1::Candidate& wire = *request_.add_candidates() = CandidateToWire(*candidate, planes_);
    request_bytes_ += wire.ByteSizeLong();
  } else {
    result.set_error(candidate.status().message());
  }
  if (waiting_.size() >= batch_rows_ || request_bytes_ >= kBatchBytes) Flush();
}

void Scorer::Flush() {
  v1::ScoreBatchResponse response;
  // Once the server has failed, the other rows get its error without another wait.
  if (request_.candidates_size() > 0 && server_failure_.ok()) {
    const auto start = std::chrono::steady_clock::now();
    absl::StatusOr<v1::ScoreBatchResponse> answer = connection_.ScoreBatch(request_);
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    batch_rows_ = NextBatchRows(request_.candidates_size(), took.count(), timeout_);
    if (answer.ok() && answer->results_size() != request_.candidates_size()) {
      answer = absl::InternalError("the server did not answer for every candidate");
    }
    server_failure_ = answer.status();
    if (answer.ok()) response = *std::move(answer);
  }
  int next = 0;
  for (v1::Result& result : waiting_) {
    if (!result.has_error() && server_failure_.ok()) {
      result.MergeFrom(response.results(next++));
    } else if (!result.has_error()) {
      result.set_error(server_failure_.message());
    }
    if (result.has_prediction()) {
      ++scored_;
    } else if (failed_++ == 0) {
      first_error_ = result.error();
      if (!first_error_.starts_with(result.id())) first_error_.insert(0, result.id() + ": ");
    }
    sink_(result);
  }
  waiting_.clear();
  request_.clear_candidates();
  request_bytes_ = 0;
}

absl::StatusOr<Outcome> Scorer::Finish() {
  Flush();
  if (failed_ == 0) return Outcome::kAllDone;
  if (scored_ == 0) return Invalid("nothing was scored: ", first_error_);
  Say(absl::StrCat(failed_, " of ", failed_ + scored_, " rows got no score. The first is ",
                   first_error_));
  return Outcome::kSomeFailed;
}

std::vector<std::string> Scorer::Columns() const {
  std::vector<std::string> columns = {"id",      "score", "verdict", "model",
                                      "version", "flags", "error"};
  if (request_.with_uncertainty()) columns.emplace_back("uncertainty");
  return columns;
}

std::vector<Cell> Scorer::Cells(const v1::Result& result) const {
  const v1::Prediction& prediction = result.prediction();
  const bool scored = result.has_prediction();
  std::vector<Cell> cells = {
      result.id(),
      scored ? Exact(prediction.score()) : Cell(),
      scored ? Cell(IsReal(result) ? "real" : "bogus") : Cell(),
      model_.name(),
      int64_t{model_.version()},
      std::vector<std::string>(prediction.flags().begin(), prediction.flags().end()),
      scored ? Cell() : Cell(result.error())};
  if (request_.with_uncertainty()) {
    cells.push_back(scored ? Rounded(prediction.uncertainty(), 4) : Cell());
  }
  return cells;
}

}  // namespace rbserve
