#include "trainer/learn/metrics.h"

#include <algorithm>
#include <cmath>

namespace rbserve {
namespace {

// The best bogus score that must be rejected.
float FirstRejected(std::vector<float> bogus, double fpr) {
  // The small addition keeps 0.29 × 100 from rounding down to 28.
  const size_t allowed = std::min<size_t>(fpr * bogus.size() + 1e-9, bogus.size() - 1);
  std::ranges::nth_element(bogus, bogus.begin() + allowed, std::greater());
  return bogus[allowed];
}

}  // namespace

void ScoresByClass::Add(const ScoresByClass& other) {
  real.insert(real.end(), other.real.begin(), other.real.end());
  bogus.insert(bogus.end(), other.bogus.begin(), other.bogus.end());
}

double Auc(const ScoresByClass& scores) {
  std::vector<float> bogus = scores.bogus;
  std::ranges::sort(bogus);
  double wins = 0;
  for (const float score : scores.real) {
    const auto ties = std::ranges::equal_range(bogus, score);
    wins += (ties.begin() - bogus.begin()) + ties.size() / 2.0;
  }
  return wins / scores.real.size() / bogus.size();
}

double MissedAtFpr(const ScoresByClass& scores, double fpr) {
  const float rejected = FirstRejected(scores.bogus, fpr);
  const double missed = std::ranges::count_if(scores.real, [&](float s) { return s <= rejected; });
  return missed / scores.real.size();
}

float ThresholdForFpr(const std::vector<float>& bogus, double fpr) {
  const float rejected = FirstRejected(bogus, fpr);
  int steps = std::max<int>(1, rejected * 1e4);
  while (steps < 10'000 && steps / 1e4F <= rejected) ++steps;
  return steps / 1e4F;
}

size_t CountCalledReal(const std::vector<float>& scores, float threshold) {
  return std::ranges::count_if(scores, [&](float score) { return score >= threshold; });
}

void Reliability::Add(float score, double real, double bogus) {
  const double clamped = std::clamp(score, 0.0F, 1.0F);
  Bin& bin = bins_[std::min<size_t>(clamped * bins_.size(), bins_.size() - 1)];
  bin.rows += real + bogus;
  bin.real += real;
  bin.score_sum += clamped * (real + bogus);
}

double Reliability::Error() const {
  double gaps = 0;
  double rows = 0;
  for (const Bin& bin : bins_) {
    gaps += std::abs(bin.score_sum - bin.real);
    rows += bin.rows;
  }
  return gaps / rows;
}

}  // namespace rbserve
