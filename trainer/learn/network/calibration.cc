#include "trainer/learn/network/calibration.h"

#include <algorithm>

#include "common/model/network/architecture.h"

namespace rbserve {

void OddsCalibration::Apply(Weights& weights) const {
  std::vector<float>& kernel = weights.at(std::string(kOutputLayer) + ".weight").values;
  std::vector<float>& bias = weights.at(std::string(kOutputLayer) + ".bias").values;
  for (float& value : kernel) value *= slope;
  for (float& value : bias) value *= slope;
  bias.back() += intercept;
}

OddsCalibration FitCalibration(const std::vector<float>& log_odds,
                               const std::vector<float>& labels) {
  const double real = std::ranges::count(labels, 1);
  const double bogus = labels.size() - real;
  // Platt's targets keep the slope finite where the classes do not overlap.
  const auto target = [&](size_t i) {
    return labels[i] == 1 ? (real + 1) / (real + 2) : 1 / (bogus + 2);
  };
  const auto measured = [&](double slope, double intercept) {
    OddsCalibration line{slope, intercept};
    for (size_t i = 0; i < labels.size(); ++i) {
      const double z = slope * log_odds[i] + intercept;
      line.row_losses.push_back(std::max(z, 0.0) + std::log1p(std::exp(-std::abs(z))) -
                                target(i) * z);
      line.loss += line.row_losses.back() / labels.size();
    }
    return line;
  };

  // Newton's method, with steps halved until they help.
  OddsCalibration best = measured(0, std::log((real + 1) / (bogus + 1)));
  for (int round = 0; round < 100; ++round) {
    double by_slope = 0;
    double by_intercept = 0;
    double curvature[3] = {1e-9, 0, 1e-9};  // Weighted sums of x², x and 1.
    for (size_t i = 0; i < labels.size(); ++i) {
      const double x = log_odds[i];
      const double p = Probability(best.slope * x + best.intercept);
      by_slope += (p - target(i)) * x;
      by_intercept += p - target(i);
      curvature[0] += p * (1 - p) * x * x;
      curvature[1] += p * (1 - p) * x;
      curvature[2] += p * (1 - p);
    }
    const auto [xx, x, one] = curvature;
    const double before = best.loss;
    for (int halvings = 0; halvings < 30 && !(best.loss < before); ++halvings) {
      const double step = std::ldexp(1 / (xx * one - x * x), -halvings);
      const OddsCalibration next =
          measured(best.slope - step * (one * by_slope - x * by_intercept),
                   best.intercept - step * (xx * by_intercept - x * by_slope));
      if (next.loss < before) best = next;
    }
    if (!(best.loss < before - 1e-12)) break;
  }
  return best;
}

bool IsClearlyWorse(const OddsCalibration& first, const OddsCalibration& second) {
  const double gap = first.loss - second.loss;
  double squares = 0;
  for (size_t i = 0; i < second.row_losses.size(); ++i) {
    squares += std::pow(first.row_losses[i] - second.row_losses[i] - gap, 2);
  }
  return gap * second.row_losses.size() > 2 * std::sqrt(squares);
}

}  // namespace rbserve
