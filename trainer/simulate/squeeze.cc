#include "trainer/simulate/squeeze.h"

#include <algorithm>

#include "common/image/scaling.h"

namespace rbserve {

void SqueezeToBytes(Candidate& stamps, Random& random) {
  const double sky_level = Uniform(random, 25, 130);
  const double noise_levels = LogUniform(random, 2, 20);
  const int side = stamps[Plane::kDifference].width();
  const int border = Chance(random, 0.08) ? Uniform(random, 1, side / 2.0 - 2) : 0;
  const float blank = Chance(random, 0.5) ? 0 : std::round(Uniform(random, 1, sky_level));
  for (Image& plane : stamps.stamps) {
    const auto [level, sigma] = SkyOf(plane);
    if (sigma == 0) continue;
    for (float& pixel : plane.pixels()) {
      const double scaled = sky_level + noise_levels * (pixel - level) / sigma;
      pixel = std::isnan(pixel) ? blank : std::clamp(std::round(scaled), 0.0, 255.0);
    }
    std::fill_n(plane.pixels().begin(), border * side, blank);
  }
}

}  // namespace rbserve
