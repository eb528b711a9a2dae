#include "common/model/score.h"

#include <cmath>

#include "common/base/status.h"

namespace rbserve {

std::vector<absl::StatusOr<Prediction>> ScoreCandidates(
    const Model& model, size_t count, absl::FunctionRef<absl::StatusOr<Candidate>(size_t)> fetch,
    bool with_uncertainty) {
  const InputSpec& spec = model.input();
  std::vector<absl::StatusOr<Prediction>> results;
  Batch batch(spec.RowSize());
  for (size_t i = 0; i < count; ++i) {
    const absl::StatusOr<Candidate> candidate = fetch(i);
    const absl::StatusOr<View> view =
        candidate.ok() ? CropToView(*candidate, spec) : candidate.status();
    if (!view.ok()) {
      results.emplace_back(view.status());
      continue;
    }
    AppendInput(*view, spec, batch);
    results.emplace_back(Prediction{.flags = view->flags});
  }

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
    if (std::isnan(scores[row++])) {
      result = Invalid("the model can give the stamp no score; its middle may be constant");
    }
    if (!scored.ok()) result = scored;
  }
  return results;
}

}  // namespace rbserve
