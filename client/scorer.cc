#include "client/scorer.h"

#include <algorithm>

#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/wire/wire.h"

namespace rbserve {
namespace {

v1::ScoreBatchRequest EmptyRequest(const std::string& model, bool with_uncertainty) {
  v1::ScoreBatchRequest request;
  request.set_model(model);
  request.set_with_uncertainty(with_uncertainty);
  return request;
}

}  // namespace

absl::StatusOr<Scorer> Scorer::Connect(const ClientOptions& options) {
  RB_ASSIGN_OR_RETURN(Connection connection, Connection::Open(options.connection));
  RB_ASSIGN_OR_RETURN(const Connection::Version version, connection.Describe(options.model));
  const v1::ModelInfo& model = version.info;
  RB_ASSIGN_OR_RETURN(std::vector<Plane> planes,
                      ParsePlanes({model.planes().begin(), model.planes().end()}));
  return Scorer(std::move(connection), options, version, std::move(planes));
}

Scorer::Scorer(Connection connection, const ClientOptions& options,
               const Connection::Version& version, std::vector<Plane> planes)
    : model_(version.info),
      planes_(std::move(planes)),
      threshold_(options.threshold.value_or(model_.threshold())),
      with_uncertainty_(options.with_uncertainty),
      stream_(std::move(connection), EmptyRequest(this->model(), with_uncertainty_),
              version.fingerprint, options.in_flight) {}

bool Scorer::Needs(Plane plane) const {
  return std::ranges::count(planes_, plane) > 0 &&
         std::ranges::count(model_.optional_planes(), PlaneName(plane)) == 0;
}

void Scorer::Add(std::string id, const absl::StatusOr<Candidate>& candidate) {
  if (!candidate.ok()) return stream_.Add(std::move(id), candidate.status(), Counting());
  stream_.Add(std::move(id), CandidateToWire(*candidate, planes_), Counting());
}

void Scorer::Flush() { stream_.Flush(Counting()); }

void Scorer::Count(const v1::Result& result) {
  if (result.has_prediction()) {
    ++scored_;
  } else if (failed_++ == 0) {
    first_error_ = result.error();
    if (!first_error_.starts_with(result.id())) first_error_.insert(0, result.id() + ": ");
  }
  sink_(result);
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
  if (with_uncertainty_) columns.emplace_back("uncertainty");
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
  if (with_uncertainty_) {
    cells.push_back(scored ? Rounded(prediction.uncertainty(), 4) : Cell());
  }
  return cells;
}

}  // namespace rbserve
