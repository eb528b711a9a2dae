#include "common/image/sky_statistics.h"

#include <numbers>

#include "common/base/statistics.h"

namespace rbserve {

SkyStatistics SampleSky(const Image& image) {
  std::vector<float> pixels;
  std::vector<float> steps;
  // An odd step meets both kinds of row in a colour mosaic.
  for (int y = 0; y < image.height(); y += 1 + 2 * (image.height() / 128)) {
    for (int x = 2; x < image.width(); ++x) {
      const float step = image(x, y) - image(x - 2, y);
      if (!std::isfinite(step)) continue;
      pixels.push_back(image(x, y));
      if (image(x, y) != 0 && image(x - 2, y) != 0) steps.push_back(step);
    }
  }
  if (steps.empty()) return {};
  return {Median(std::move(pixels)), RobustSigma(std::move(steps), 0) / std::numbers::sqrt2};
}

}  // namespace rbserve
