// From raw candidates to scores. The trainer's figures and the server's answers both come from
// here.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "common/model/model.h"

namespace rbserve {

// How many candidates to give ScoreCandidates at once: enough to fill the engines' vectors.
inline constexpr size_t kScoringChunk = 512;

struct Prediction {
  float score = 0;
  std::optional<float> uncertainty;  // See Model::ScoreWithSpread.
  std::vector<std::string> flags;
};

// Scores `fetch(0)` to `fetch(count - 1)`. One that fails does not affect the others.
std::vector<absl::StatusOr<Prediction>> ScoreCandidates(
    const Model& model, size_t count, absl::FunctionRef<absl::StatusOr<Candidate>(size_t)> fetch,
    bool with_uncertainty = false);

}  // namespace rbserve
