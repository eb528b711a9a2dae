#include "trainer/simulate/optics.h"

#include <numbers>

namespace rbserve {
namespace {

struct Ring {
  double sigma;
  double weight;
};

double FwhmOf(const std::vector<Ring>& rings) {
  const auto value = [&](double radius) {
    double sum = 0;
    for (const auto [sigma, weight] : rings) {
      sum += weight / (sigma * sigma) * std::exp(-radius * radius / (2 * sigma * sigma));
    }
    return sum;
  };
  double radius = 1;
  while (value(radius) > value(0) / 2) radius *= 1.005;
  return 2 * radius;
}

// Where the light wandered while the shutter was open.
Mixture Path(const OpticsTraits& traits, double fwhm, Random& random) {
  if (traits.tracking == 0) return {{}};
  const double length = traits.tracking * fwhm * Uniform(random, 0.3, 1);
  const double angle = AnyAngle(random);
  if (Chance(random, 0.65)) return Streak(length, angle, fwhm);
  const double share = Uniform(random, 0.15, 0.5);
  const Position jump{0.6 * length * std::cos(angle), 0.6 * length * std::sin(angle)};
  return {{1 - share, {-share * jump.x, -share * jump.y}},
          {share, {(1 - share) * jump.x, (1 - share) * jump.y}}};
}

Mixture Spikes(double share, double fwhm, Random& random) {
  const double angle = Chance(random, 0.5) ? Normal(random, 0.02) : AnyAngle(random);
  const double width = 0.9 * fwhm / kFwhmOverSigma;
  Mixture spikes;
  for (const double turn : {0.0, std::numbers::pi / 2}) {
    for (const double length : {7.0, 22.0}) {
      spikes.push_back(
          {share / 4, {}, Covariance::Ellipse(width * std::sqrt(length), length, angle + turn)});
    }
  }
  return spikes;
}

}  // namespace

Optics::Optics(const OpticsTraits& traits, double fwhm, int size, Random& random)
    : fwhm_(fwhm), size_(size) {
  const double wings = traits.wings * Uniform(random, 0.75, 1.25);
  const std::vector<Ring> rings = {
      {1, 1}, {1.75, 0.05 + wings}, {3.5, 0.35 * wings * wings}, {8, 0.1 * wings * wings}};
  const double unit = fwhm / FwhmOf(rings);
  const double elongation = Uniform(random, 1, traits.elongation);
  const double angle = AnyAngle(random);
  const auto ring = [&](int i) -> Gaussian {
    const double own_elongation = std::pow(elongation, i < 2 ? 1 : 0.4);
    return {rings[i].weight, {}, Covariance::Ellipse(unit * rings[i].sigma, own_elongation, angle)};
  };
  central_ = Convolved({ring(0), ring(1)}, Path(traits, fwhm, random));
  central_.insert(central_.end(), {ring(2), ring(3)});
  for (int i = 0; i < 2 && traits.aberration > 0; ++i) {
    central_.push_back({traits.aberration * Uniform(random, 0.2, 1.2),
                        {Normal(random, 0.35 * fwhm), Normal(random, 0.35 * fwhm)},
                        Covariance::Ellipse(std::max(unit * Uniform(random, 0.65, 1.2), 0.55))});
  }
  central_ = WithUnitFlux(std::move(central_));
  if (traits.spikes > 0) spikes_ = Spikes(traits.spikes, fwhm, random);
  for (auto& gradient : gradients_) {
    for (double& term : gradient) term = traits.variation * Uniform(random, -1, 1);
  }
}

Mixture Optics::At(Position position) const {
  const double u = 2 * position.x / size_ - 1;
  const double v = 2 * position.y / size_ - 1;
  const auto change = [&](int i) {
    return (gradients_[i][0] * u + gradients_[i][1] * v + gradients_[i][2] * (u * u + v * v)) / 2;
  };
  // The symmetric matrix (a b; b d) stretches it.
  const double a = 1 + change(0) + change(1);
  const double d = 1 + change(0) - change(1);
  const double b = change(2);
  Mixture psf = central_;
  for (auto& [weight, offset, c] : psf) {
    offset = {a * offset.x + b * offset.y, b * offset.x + d * offset.y};
    c = {a * a * c.xx + 2 * a * b * c.xy + b * b * c.yy,
         a * b * c.xx + (a * d + b * b) * c.xy + b * d * c.yy,
         b * b * c.xx + 2 * b * d * c.xy + d * d * c.yy};
  }
  return psf;
}

}  // namespace rbserve
