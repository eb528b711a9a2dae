#include "common/base/statistics.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/base/vectorised.h"
#include "hwy/contrib/sort/vqsort.h"

namespace rbserve {

namespace {

RB_VECTORISED void ToDeviations(std::vector<float>& values, double centre) {
  for (float& value : values) value = std::abs(value - centre);
}

}  // namespace

double Quantile(std::vector<float> values, double fraction) {
  const double rank = fraction * (values.size() - 1);
  const auto below = values.begin() + static_cast<size_t>(rank);
  hwy::VQSelect(values.data(), values.size(), below - values.begin(), hwy::SortAscending());
  const double weight = rank - std::floor(rank);
  if (weight == 0) return *below;
  return std::lerp(double{*below}, double{*std::min_element(below + 1, values.end())}, weight);
}

double Median(std::vector<float> values) { return Quantile(std::move(values), 0.5); }

double RobustSigma(std::vector<float> values, double centre) {
  ToDeviations(values, centre);
  return 1.4826 * Median(std::move(values));
}

double Mode(std::vector<float> values) {
  std::ranges::sort(values);
  size_t first = 0;
  size_t count = values.size();
  while (count > 2) {
    const size_t half = (count + 1) / 2;
    const auto width = [&](size_t start) { return values[start + half - 1] - values[start]; };
    size_t best = first;
    for (size_t start = first; start + half <= first + count; ++start) {
      if (width(start) < width(best)) best = start;
    }
    first = best;
    count = half;
  }
  return (double{values[first]} + values[first + count - 1]) / 2;
}

}  // namespace rbserve
