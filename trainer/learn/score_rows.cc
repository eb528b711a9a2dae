#include "trainer/learn/score_rows.h"

#include "common/base/parallel.h"
#include "common/base/status.h"
#include "common/model/score.h"

namespace rbserve {

absl::StatusOr<std::vector<float>> ScoreRows(const Model& model, const Dataset& data,
                                             const RowList& rows, int threads) {
  std::vector<float> scores(rows.size());
  const size_t chunks = (rows.size() + kScoringChunk - 1) / kScoringChunk;
  RB_RETURN_IF_ERROR(ParallelTry(chunks, threads, [&](size_t chunk) {
    absl::Status reading;
    size_t at = chunk * kScoringChunk;
    const auto fetch = [&, first = at](size_t i) {
      absl::StatusOr<Candidate> candidate = data.Read(rows[first + i]);
      reading.Update(candidate.status());
      return candidate;
    };
    for (const auto& result :
         ScoreCandidates(model, std::min(kScoringChunk, rows.size() - at), fetch)) {
      scores[at++] = result.ok() ? result->score : kNoScore;
    }
    return reading;
  }));
  return scores;
}

}  // namespace rbserve
