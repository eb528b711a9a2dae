#include "trainer/simulate/mixture.h"

#include <algorithm>
#include <numbers>

namespace rbserve {
namespace {

double Determinant(const Covariance& c) { return c.xx * c.yy - c.xy * c.xy; }

double Peak(const Gaussian& one) {
  return one.weight / (2 * std::numbers::pi * std::sqrt(Determinant(one.covariance)));
}

void DrawOne(const Gaussian& one, Position centre, double flux, double faintest, Image& image) {
  const double peak = flux * Peak(one);
  if (std::abs(peak) <= faintest) return;
  const Covariance& c = one.covariance;
  const double limit = 2 * std::log(std::abs(peak) / faintest);
  const double x0 = centre.x + one.offset.x - 1;
  const double y0 = centre.y + one.offset.y - 1;
  const double height = std::sqrt(limit * c.yy);
  // Each row is a Gaussian of this variance, whose ratio from pixel to pixel falls geometrically.
  const double variance = Determinant(c) / c.yy;
  const double decay = std::exp(-1 / variance);
  const int top = std::min<double>(std::floor(y0 + height), image.height() - 1);
  for (int y = std::max(std::ceil(y0 - height), 0.0); y <= top; ++y) {
    const double down = (y - y0) * (y - y0) / c.yy;
    const double middle = x0 + (y - y0) * c.xy / c.yy;
    const double width = std::sqrt(std::max(limit - down, 0.0) * variance);
    const int first = std::max(std::ceil(middle - width), 0.0);
    const int last = std::min<double>(std::floor(middle + width), image.width() - 1);
    if (first > last) continue;
    const double dx = first - middle;
    double value = peak * std::exp(-(down + dx * dx / variance) / 2);
    double ratio = std::exp(-(dx + 0.5) / variance);
    for (int x = first; x <= last; ++x) {
      image(x, y) += value;
      value *= ratio;
      ratio *= decay;
    }
  }
}

}  // namespace

Covariance Covariance::Ellipse(double sigma, double elongation, double angle) {
  const double major = sigma * sigma * elongation;
  const double minor = sigma * sigma / elongation;
  const double cos = std::cos(angle);
  const double sin = std::sin(angle);
  return {major * cos * cos + minor * sin * sin, (major - minor) * cos * sin,
          major * sin * sin + minor * cos * cos};
}

Mixture Streak(double length, double angle, double fwhm) {
  const int steps = std::max(std::ceil(length / (0.6 * fwhm)), 1.0);
  const double step = length / steps;
  const Position unit{std::cos(angle), std::sin(angle)};
  const double smear = step * step / 12;
  Mixture streak;
  for (int i = 0; i < steps; ++i) {
    const double along = (i + 0.5) * step - length / 2;
    streak.push_back({1.0 / steps,
                      {along * unit.x, along * unit.y},
                      {smear * unit.x * unit.x, smear * unit.x * unit.y, smear * unit.y * unit.y}});
  }
  return streak;
}

Mixture Convolved(const Mixture& first, const Mixture& second) {
  Mixture both;
  both.reserve(first.size() * second.size());
  for (const Gaussian& a : first) {
    for (const Gaussian& b : second) {
      both.push_back({a.weight * b.weight,
                      {a.offset.x + b.offset.x, a.offset.y + b.offset.y},
                      {a.covariance.xx + b.covariance.xx, a.covariance.xy + b.covariance.xy,
                       a.covariance.yy + b.covariance.yy}});
    }
  }
  return both;
}

Mixture Magnified(Mixture mixture, double factor) {
  const double area = factor * factor;
  for (auto& [weight, offset, c] : mixture) {
    offset = {factor * offset.x, factor * offset.y};
    c = {area * c.xx, area * c.xy, area * c.yy};
  }
  return mixture;
}

Mixture WithUnitFlux(Mixture mixture) {
  double sum = 0;
  for (const Gaussian& one : mixture) sum += one.weight;
  for (Gaussian& one : mixture) one.weight /= sum;
  return mixture;
}

double CentralValue(const Mixture& mixture) {
  Image pixel(1, 1);
  Draw(mixture, {1, 1}, 1, 1e-12, pixel);
  return pixel(0, 0);
}

void Draw(const Mixture& mixture, Position centre, double flux, double faintest, Image& image) {
  for (const Gaussian& one : mixture) DrawOne(one, centre, flux, faintest, image);
}

}  // namespace rbserve
