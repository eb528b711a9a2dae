#include "common/model/score.h"

#include <algorithm>
#include <cmath>

#include "common/base/status.h"

namespace rbserve {

namespace {

// Keeps memory small for a model of large stamps.
constexpr size_t kMostBatchValues = size_t{1} << 21;

// `results` has a prediction for each row of `batch`, among errors.
void ScoreBatch(const Model& model, const Batch& batch, bool with_uncertainty,
                absl::Span<absl::StatusOr<Prediction>> results) {
  std::vector<float> scores(batch.rows());
  std::vector<float> spreads(batch.rows());
  const absl::Status scored =
      with_uncertainty
          ? model.ScoreWithSpread(batch, absl::MakeSpan(scores), absl::MakeSpan(spreads))
          : model.Score(batch, absl::MakeSpan(scores));
  size_t row = 0;
  for (absl::StatusOr<Prediction>& result : results) {
    if (!result.ok()) continue;
    result->score = scores[row];
    if (with_uncertainty) result->uncertainty = spreads[row];
    if (std::isnan(scores[row] + spreads[row])) {
      result =
          Invalid("the model gives the stamp no score from 0 to 1; its middle may be constant");
    }
    if (!scored.ok()) result = scored;
    ++row;
  }
}

}  // namespace

std::vector<absl::StatusOr<Prediction>> ScoreCandidates(
    const Model& model, size_t count, absl::FunctionRef<absl::StatusOr<Candidate>(size_t)> fetch,
    bool with_uncertainty) {
  const InputSpec& spec = model.input();
  const size_t most_rows = std::min(model.BatchRows(), kMostBatchValues / spec.RowSize() + 1);
  std::vector<absl::StatusOr<Prediction>> results;
  results.reserve(count);
  while (results.size() < count) {
    const size_t first = results.size();
    Batch batch(spec.RowSize());
    batch.Reserve(std::min(count - first, most_rows));
    while (results.size() < count && batch.rows() < most_rows) {
      const absl::StatusOr<Candidate> candidate = fetch(results.size());
      const absl::StatusOr<View> view =
          candidate.ok() ? CropToView(*candidate, spec) : candidate.status();
      if (!view.ok()) {
        results.emplace_back(view.status());
        continue;
      }
      AppendInput(*view, spec, batch);
      results.emplace_back(Prediction{.flags = view->flags});
    }
    ScoreBatch(model, batch, with_uncertainty, absl::MakeSpan(results).subspan(first));
  }
  return results;
}

}  // namespace rbserve
