#include "client/least_sure.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace rbserve {
namespace {

// In plain scores, all that lies above a threshold of 0.98 would count as near it.
double LogOdds(double score) {
  const double finite = std::clamp(score, 1e-7, 1 - 1e-7);
  return std::log(finite / (1 - finite));
}

}  // namespace

void LeastSure::Add(const v1::Result& result) {
  if (!result.has_prediction()) return;
  kept_.emplace(std::abs(LogOdds(result.prediction().score()) - LogOdds(threshold_)), result);
  if (kept_.size() > count_) kept_.erase(std::prev(kept_.end()));
}

std::vector<v1::Result> LeastSure::results() const {
  const auto values = std::views::values(kept_);
  return {values.begin(), values.end()};
}

}  // namespace rbserve
