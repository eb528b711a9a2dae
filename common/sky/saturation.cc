#include "common/sky/saturation.h"

#include <algorithm>

namespace rbserve {

std::optional<double> EstimateSaturation(const Image& image, const Background& background,
                                         const std::vector<Footprint>& footprints) {
  std::vector<float> flat_tops;
  float highest = 0;
  for (const Footprint& footprint : footprints) {
    const auto height = [&](const Pixel& p) {
      return image(p.x, p.y) - background.level(p.x, p.y);
    };
    const Pixel top = std::ranges::max(footprint.pixels, {}, height);
    // Noise alone can flatten a faint source.
    if (height(top) < 50 * background.rms) continue;
    const auto above = [&](double share) {
      return std::ranges::count_if(footprint.pixels,
                                   [&](const Pixel& p) { return height(p) > share * height(top); });
    };
    // Cosmic rays, and hot pixels after flat-fielding, can pass the stars' ceiling.
    if (above(0.5) < 5) continue;
    highest = std::max(highest, image(top.x, top.y));
    // A Gaussian has 4% of its half-maximum area within 3% of its peak. A star centred on a
    // pixel's corner has four equal pixels, so it takes five.
    if (above(0.97) >= 5 && above(0.97) > 0.12 * above(0.5)) {
      flat_tops.push_back(image(top.x, top.y));
    }
  }
  // Flat-fielding moves the ceiling a little. Anything flat far below it is no saturated star.
  std::erase_if(flat_tops, [&](float top) { return top < 0.7 * highest; });
  if (flat_tops.empty()) return std::nullopt;
  return 0.97 * std::ranges::min(flat_tops);
}

}  // namespace rbserve
