#include "common/sky/bright_stars.h"

#include <numbers>

#include "common/sky/noise.h"
#include "common/sky/point_index.h"

namespace rbserve {

std::vector<bool> FindNearBright(const Detections& science, const std::vector<Source>& candidates) {
  // A mismatch of 1% then stands 3 sigma above the sky.
  const double bright = 300 * PixelNoise(science.signal);
  const PointIndex index(Positions(candidates));
  std::vector<bool> near(candidates.size());
  for (const Source& star : science.sources) {
    const float height =
        science.signal(NearestIndex(star.position.x), NearestIndex(star.position.y));
    if (!star.IsThick() || (height < bright && (star.flags & kSaturated) == 0)) continue;
    const double reach = std::sqrt(star.area / std::numbers::pi) + science.fwhm;
    for (const size_t i : index.AllWithin(star.position, reach)) {
      const bool is_itself = std::abs(candidates[i].flux) > star.flux / 2 &&
                             Distance(candidates[i].position, star.position) < science.fwhm;
      near[i] = near[i] || !is_itself;
    }
  }
  return near;
}

}  // namespace rbserve
