#include "common/sky/forced.h"

#include <algorithm>
#include <numbers>

namespace rbserve {

Source MeasureForced(const Image& image, const Detections& found, Position at, float threshold) {
  // 1.5 FWHM hold over 99% of a Gaussian. A frame with no sources tells no FWHM.
  const double radius = 1.5 * (found.fwhm > 0 ? std::clamp(found.fwhm, 2.0F, 30.0F) : 3);
  const int half = static_cast<int>(radius) + 1;
  const int size = 2 * half + 1;
  const Image signal = Crop(found.signal, at, size);
  const Image raw = Crop(image, at, size);
  const Position centre{at.x - NearestIndex(at.x) + half, at.y - NearestIndex(at.y) + half};

  Source source{.position = at, .peak = -HUGE_VALF};
  std::vector<float> inside;
  for (int y = 0; y < size; ++y) {
    for (int x = 0; x < size; ++x) {
      if (Distance({x + 1.0, y + 1.0}, centre) > radius) continue;
      if (std::isnan(signal(x, y))) {
        source.flags |= kTruncated;
        continue;
      }
      inside.push_back(signal(x, y));
      source.flux += double{signal(x, y)} * found.rms;
      source.peak = std::max(source.peak, raw(x, y));
    }
  }
  const auto above = [&](float level) {
    return std::ranges::count_if(inside, [&](float value) { return value > level; });
  };
  const double photons = found.gain ? std::max(source.flux, 0.0) / *found.gain : 0;
  source.flux_error =
      found.noise_correlation * std::sqrt(inside.size() * std::pow(found.rms, 2) + photons);
  source.area = above(threshold);
  source.fwhm = 2 * std::sqrt(above(std::ranges::max(inside) / 2) / std::numbers::pi);
  if (found.saturation && source.peak >= *found.saturation) source.flags |= kSaturated;
  return source;
}

}  // namespace rbserve
