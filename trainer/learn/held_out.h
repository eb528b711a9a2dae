// Scores from models that never saw the row, and the threshold and figures that follow from them.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "rbserve/v1/manifest.pb.h"
#include "trainer/learn/dataset.h"
#include "trainer/learn/metrics.h"

namespace rbserve {

// A version keeps these, so that an ensemble of it can be measured with no further training.
inline constexpr const char* kHeldOutFile = "held_out.bin";

// As it is stored.
struct HeldOutRow {
  uint64_t stamp = 0;  // Its fingerprint.
  float score = 0;
  uint8_t real = 0;
  uint8_t part = 0;
  uint8_t validates = 0;  // It may set a threshold or a weight, for the other parts' tests.
  uint8_t tests = 0;      // It may count in the figures.
};
static_assert(sizeof(HeldOutRow) == 16);

using HeldOut = std::vector<HeldOutRow>;

// The scores of all the rows: as they are, and then under each of any perturbations.
using ScoreSets = std::vector<std::vector<float>>;

struct Judgement {
  v1::Manifest::Threshold threshold;
  std::vector<v1::Manifest::Figures> figures;  // For each of the sets of scores.
};

// The threshold that passes `fpr` of the bogus rows, or a lower one if that would miss over
// `most_missed` of the real rows.
absl::StatusOr<v1::Manifest::Threshold> SetThreshold(const ScoresByClass& scores, double fpr,
                                                     double most_missed = 1);

// The numbers of the rows that validate.
RowList Validating(const HeldOut& rows);

// Each part is tested at a threshold that the other parts set. `score` may choose models or fit
// weights on the rows that it is given, and those are never the ones under test.
absl::StatusOr<Judgement> Judge(const HeldOut& rows, double fpr,
                                absl::FunctionRef<ScoreSets(const RowList& validation)> score,
                                double most_missed = 1);

}  // namespace rbserve
