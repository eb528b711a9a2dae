#include "trainer/learn/threshold_check.h"

#include <algorithm>

#include "common/base/status.h"
#include "common/kinds/kinds.h"
#include "common/registry/manifest.h"
#include "trainer/learn/metrics.h"
#include "trainer/learn/score_rows.h"

namespace rbserve {

absl::Status CheckThresholdFits(const Dataset& data, const Plan& plan, const Draft& draft,
                                const RecipeOptions& options) {
  constexpr size_t kEnoughRows = 200;
  if (plan.split.hold_out) return absl::OkStatus();
  RowList real = plan.published.training;
  std::erase_if(real, [&](uint32_t row) { return !data.index().rows[row].real; });
  RowList rows;
  std::ranges::sample(real, std::back_inserter(rows), kEnoughRows, MakeRandom(options.seed));

  const v1::Manifest& manifest = draft.manifest;
  RB_ASSIGN_OR_RETURN(const InputSpec input, InputFromManifest(manifest.input()));
  RB_ASSIGN_OR_RETURN(const auto model,
                      DecoderOn(options.device)(manifest.kind(), input, draft.files));
  RB_ASSIGN_OR_RETURN(const auto scores, ScoreRows(*model, data, rows, options.threads));
  const size_t found = CountCalledReal(scores, manifest.threshold().value());
  const double expected = (1 - manifest.test().missed_at_threshold()) * rows.size();
  // A few missed rows may be chance.
  if (found + 2 >= expected / 2) return absl::OkStatus();
  return Invalid("at its threshold the model finds ", found, " of ", rows.size(),
                 " real rows that it was trained on, where the folds' models would find ",
                 std::lround(expected),
                 ", so nothing was published; use a larger set, or --recipe forest");
}

}  // namespace rbserve
