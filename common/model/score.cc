#include "common/model/score.h"

#include <cmath>

namespace rbserve {
namespace {

View Oriented(View view, int orientation) {
  for (Image& plane : view.planes) plane = Orient(plane, orientation);
  return view;
}

float StandardDeviation(absl::Span<const float> values) {
  double mean = 0;
  for (const float value : values) mean += double{value} / values.size();
  double variance = 0;
  for (const float value : values) variance += (value - mean) * (value - mean) / values.size();
  return std::sqrt(variance);
}

}  // namespace

std::vector<absl::StatusOr<Prediction>> ScoreCandidates(
    const Model& model, size_t count, absl::FunctionRef<absl::StatusOr<Candidate>(size_t)> fetch,
    bool with_uncertainty) {
  const InputSpec& spec = model.input();
  const int orientations = with_uncertainty ? kOrientations : 1;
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
    for (int turn = 1; turn < orientations; ++turn) AppendInput(Oriented(*view, turn), spec, batch);
    results.emplace_back(Prediction{.flags = view->flags});
  }

  std::vector<float> scores(batch.rows());
  const absl::Status scored = model.Score(batch, absl::MakeSpan(scores));
  absl::Span<const float> rest = scores;
  for (absl::StatusOr<Prediction>& result : results) {
    if (!result.ok()) continue;
    result->score = rest[0];
    if (with_uncertainty) result->uncertainty = StandardDeviation(rest.first(orientations));
    rest.remove_prefix(orientations);
    if (!scored.ok()) result = scored;
  }
  return results;
}

}  // namespace rbserve
