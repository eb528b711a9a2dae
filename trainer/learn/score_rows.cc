#include "trainer/learn/score_rows.h"

#include <algorithm>

#include "common/base/parallel.h"
#include "common/base/status.h"
#include "common/model/score.h"

namespace rbserve {

absl::StatusOr<std::vector<float>> ScoreRows(const Model& model, const Dataset& data,
                                             const RowList& rows, int threads,
                                             Augmentation perturbation) {
  // Apart from any seed that training draws its augmentations from.
  constexpr uint64_t kPerturbationSeed = 0x7e57'5e75'7e57'5e75;
  std::vector<float> scores(rows.size());
  // Few rows must still keep the threads busy.
  const size_t step = std::clamp<size_t>(rows.size() / 16, 32, kScoringChunk);
  RB_RETURN_IF_ERROR(ParallelTry((rows.size() + step - 1) / step, threads, [&](size_t chunk) {
    absl::Status status;
    size_t at = chunk * step;
    const auto fetch = [&, first = at](size_t i) {
      absl::StatusOr<Candidate> candidate = data.Read(rows[first + i]);
      status.Update(candidate.status());
      if (candidate.ok() && perturbation != Augmentation::kNone) {
        Random random = MakeRandom(kPerturbationSeed, rows[first + i]);
        Perturb(perturbation, absl::MakeSpan(candidate->stamps), random);
      }
      return candidate;
    };
    for (const auto& result : ScoreCandidates(model, std::min(step, rows.size() - at), fetch)) {
      if (absl::IsInternal(result.status())) status.Update(result.status());
      scores[at++] = result.ok() ? result->score : kNoScore;
    }
    return status;
  }));
  return scores;
}

}  // namespace rbserve
