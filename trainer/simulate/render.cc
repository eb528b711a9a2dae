#include "trainer/simulate/render.h"

#include <algorithm>
#include <numbers>

#include "common/sky/convolve.h"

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

void AddGalaxy(Image& image, Position centre, double flux, const Profile& shape,
               const Profile& psf) {
  const int radius = std::ceil(4 * psf.fwhm);
  Image kernel(2 * radius + 1, 2 * radius + 1);
  AddSource(kernel, {radius + 1.0, radius + 1.0}, 1e6, psf);
  const int reach = std::ceil(5 * shape.fwhm * std::sqrt(shape.elongation));
  const int left = NearestIndex(centre.x) - reach;
  const int bottom = NearestIndex(centre.y) - reach;
  Image stamp(2 * reach + 1, 2 * reach + 1);
  AddSource(stamp, {centre.x - left, centre.y - bottom}, flux, shape);
  stamp = Convolve(stamp, radius, [&](Position) { return Normalised(kernel); });
  for (int y = 0; y < stamp.height(); ++y) {
    for (int x = 0; x < stamp.width(); ++x) {
      if (image.Contains(left + x, bottom + y)) image(left + x, bottom + y) += stamp(x, y);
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
