#include "tests/support/render.h"

#include <algorithm>
#include <numbers>

namespace rbserve {

void AddSource(Image& image, Position centre, double flux, const Profile& profile) {
  const double alpha = profile.fwhm / (2 * std::sqrt(std::exp2(1 / profile.beta) - 1));
  const double peak = flux * (profile.beta - 1) / (std::numbers::pi * alpha * alpha);
  const double major = alpha * std::sqrt(profile.elongation);
  const double minor = alpha / std::sqrt(profile.elongation);
  const double cos = std::cos(profile.angle);
  const double sin = std::sin(profile.angle);
  // Out to a tenth of a count.
  const int reach =
      std::ceil(major * std::pow(std::max(10 * std::abs(peak), 100.0), 0.5 / profile.beta));
  const int column = NearestIndex(centre.x);
  const int row = NearestIndex(centre.y);
  for (int y = std::max(row - reach, 0); y <= std::min(row + reach, image.height() - 1); ++y) {
    for (int x = std::max(column - reach, 0); x <= std::min(column + reach, image.width() - 1);
         ++x) {
      const double dx = x + 1 - centre.x;
      const double dy = y + 1 - centre.y;
      const double along = (dx * cos + dy * sin) / major;
      const double across = (dy * cos - dx * sin) / minor;
      image(x, y) += peak * std::pow(1 + along * along + across * across, -profile.beta);
    }
  }
}

void AddTrack(Image& image, Position start, double length, double angle, double level) {
  for (int step = 0; step <= length; ++step) {
    const int x = NearestIndex(start.x + step * std::cos(angle));
    const int y = NearestIndex(start.y + step * std::sin(angle));
    if (image.Contains(x, y)) image(x, y) += level;
  }
}

void AddNoise(Image& image, double gain, double exposures, Random& random) {
  std::normal_distribution<double> normal;
  for (float& pixel : image.pixels()) {
    pixel += normal(random) * std::sqrt(std::max(pixel, 0.0F) / gain / exposures);
  }
}

}  // namespace rbserve
