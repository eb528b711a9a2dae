#include "trainer/learn/held_out.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "common/base/statistics.h"
#include "common/base/status.h"

namespace rbserve {
namespace {

ScoresByClass Gather(const HeldOut& rows, const RowList& chosen, const std::vector<float>& scores) {
  ScoresByClass gathered;
  for (const uint32_t i : chosen) gathered.Add(rows[i].real, scores[i]);
  return gathered;
}

// Tests at several thresholds, pooled.
class Pool {
 public:
  void Add(const ScoresByClass& test, float threshold) {
    found_ += CountCalledReal(test.real, threshold);
    false_positives_ += CountCalledReal(test.bogus, threshold);
    all_.Add(test);
  }

  absl::StatusOr<v1::Manifest::Figures> Figures() const {
    if (all_.real.empty() || all_.bogus.empty()) return Invalid("a class has no held-out row");
    Reliability reliability;
    for (const float score : all_.real) reliability.Add(score, 1, 0);
    for (const float score : all_.bogus) reliability.Add(score, 0, 1);
    v1::Manifest::Figures figures;
    figures.set_real_rows(all_.real.size());
    figures.set_bogus_rows(all_.bogus.size());
    figures.set_auc(Auc(all_));
    figures.set_missed_at_1_percent(MissedAtFpr(all_, 0.01));
    figures.set_missed_at_threshold(1 - found_ / all_.real.size());
    figures.set_false_positives_at_threshold(false_positives_ / all_.bogus.size());
    figures.set_f1(2 * found_ / (found_ + false_positives_ + all_.real.size()));
    figures.set_calibration_error(reliability.Error());
    return figures;
  }

 private:
  ScoresByClass all_;
  double found_ = 0;
  double false_positives_ = 0;
};

}  // namespace

absl::StatusOr<v1::Manifest::Threshold> SetThreshold(const ScoresByClass& scores, double fpr,
                                                     double most_missed) {
  const std::vector<float>& bogus = scores.bogus;
  if (bogus.empty()) return Invalid("no held-out bogus row can set a threshold");
  v1::Manifest::Threshold threshold;
  threshold.set_value(ThresholdForFpr(bogus, fpr));
  if (most_missed < 1 && !scores.real.empty()) {
    const double highest = std::floor(1e4 * Quantile(scores.real, most_missed)) / 1e4;
    threshold.set_value(std::min<float>(std::max(highest, 1e-4), threshold.value()));
  }
  threshold.set_target_fpr(fpr);
  threshold.set_bogus_rows(bogus.size());
  threshold.set_false_positives(CountCalledReal(bogus, threshold.value()));
  return threshold;
}

RowList Validating(const HeldOut& rows) {
  RowList chosen;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i].validates) chosen.push_back(i);
  }
  return chosen;
}

absl::StatusOr<Judgement> Judge(const HeldOut& rows, double fpr,
                                absl::FunctionRef<ScoreSets(const RowList& validation)> score,
                                double most_missed) {
  const RowList validating = Validating(rows);
  const ScoreSets published = score(validating);
  Judgement judgement;
  RB_ASSIGN_OR_RETURN(judgement.threshold,
                      SetThreshold(Gather(rows, validating, published[0]), fpr, most_missed));

  std::map<int, RowList> tests;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i].tests) tests[rows[i].part].push_back(i);
  }
  std::vector<Pool> pools(published.size());
  for (const auto& [part, test] : tests) {
    RowList others = validating;
    std::erase_if(others, [&](uint32_t i) { return rows[i].part == part; });
    const ScoreSets scores = score(others);
    RB_ASSIGN_OR_RETURN(const auto threshold,
                        SetThreshold(Gather(rows, others, scores[0]), fpr, most_missed));
    for (size_t i = 0; i < pools.size(); ++i) {
      pools[i].Add(Gather(rows, test, scores[i]), threshold.value());
    }
  }
  for (const Pool& pool : pools) {
    RB_ASSIGN_OR_RETURN(judgement.figures.emplace_back(), pool.Figures());
  }
  return judgement;
}

}  // namespace rbserve
