#include "trainer/learn/network/calibration.h"

#include <Eigen/Core>
#include <Eigen/LU>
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

OddsCalibration FitCalibration(const std::vector<float>& log_odds, const std::vector<float>& labels,
                               bool trained_balanced) {
  // What holds if the network is right as it is. A handful of rows cannot pull the line far from
  // this, and hundreds overrule it.
  const double real = std::ranges::count(labels, 1);
  const Eigen::Vector2d prior(1, trained_balanced ? std::log(real / (labels.size() - real)) : 0);
  const Eigen::Vector2d firmness(4, 2);  // The inverse variances of the slope and the intercept.

  const auto measured = [&](const Eigen::Vector2d& line) {
    OddsCalibration fit{line[0], line[1]};
    for (size_t i = 0; i < labels.size(); ++i) {
      const double z = fit.slope * log_odds[i] + fit.intercept;
      fit.row_losses.push_back(std::max(z, 0.0) + std::log1p(std::exp(-std::abs(z))) -
                               labels[i] * z);
      fit.loss += fit.row_losses.back() / labels.size();
    }
    return fit;
  };
  const auto cost = [&](const Eigen::Vector2d& line) {
    return measured(line).loss * labels.size() + firmness.dot((line - prior).cwiseAbs2()) / 2;
  };

  // Newton's method, with steps halved until they help. The slope stays above 0, or a few rows
  // could turn the ranking upside down.
  Eigen::Vector2d line(0.01, prior[1]);
  for (int round = 0; round < 100; ++round) {
    Eigen::Vector2d gradient = firmness.cwiseProduct(line - prior);
    Eigen::Matrix2d curvature = firmness.asDiagonal();
    for (size_t i = 0; i < labels.size(); ++i) {
      const Eigen::Vector2d x(log_odds[i], 1);
      const double p = Probability(line.dot(x));
      gradient += (p - labels[i]) * x;
      curvature += p * (1 - p) * x * x.transpose();
    }
    Eigen::Vector2d step = curvature.inverse() * gradient;
    const double before = cost(line);
    const auto goes_on = [&] { return step.allFinite() && step.norm() > 1e-7; };
    while (goes_on() && !(line[0] > step[0] && cost(line - step) < before)) step /= 2;
    if (!goes_on()) break;
    line -= step;
  }
  return measured(line);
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
