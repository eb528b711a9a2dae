// A score at or above a threshold is called real.
#pragma once

#include <array>
#include <vector>

namespace rbserve {

struct ScoresByClass {
  void Add(bool is_real, float score) { (is_real ? real : bogus).push_back(score); }
  void Add(const ScoresByClass& other);

  std::vector<float> real;
  std::vector<float> bogus;
};

// The area under the ROC curve, with ties counted as half. Needs both classes.
double Auc(const ScoresByClass& scores);

// The least share of real rows that any threshold misses while it passes at most `fpr` of the
// bogus.
double MissedAtFpr(const ScoresByClass& scores, double fpr);

// The lowest multiple of 0.0001 that passes at most `fpr` of `bogus`, or 1 if there is none.
float ThresholdForFpr(const std::vector<float>& bogus, double fpr);

size_t CountCalledReal(const std::vector<float>& scores, float threshold);

// How often rows are real, in ten equal bins of score.
class Reliability {
 public:
  struct Bin {
    double rows = 0;
    double real = 0;
    double score_sum = 0;
  };

  // Adds `real` and `bogus` rows that have one score. Below 0, it counts as 0.
  void Add(float score, double real, double bogus);

  const std::array<Bin, 10>& bins() const { return bins_; }

  // The expected calibration error: the gap between a bin's mean score and its share of real rows,
  // averaged over the rows.
  double Error() const;

 private:
  std::array<Bin, 10> bins_;
};

}  // namespace rbserve
