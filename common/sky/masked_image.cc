#include "common/sky/masked_image.h"

#include <algorithm>
#include <vector>

namespace rbserve {
namespace {

struct Hole {
  int x;
  int y;
  float value = kMissing;
};

// Holes close by a pixel a pass. The depths of a wide one are masked anyway, and get the sky.
void Interpolate(Image& image, std::vector<Hole> holes) {
  for (int pass = 0; pass < 4; ++pass) {
    for (Hole& hole : holes) {
      float sum = 0;
      float count = 0;
      for (const auto& [dx, dy] : {std::pair{-1, 0}, {1, 0}, {0, -1}, {0, 1}}) {
        const float neighbour = image.OrMissing(hole.x + dx, hole.y + dy);
        if (std::isnan(neighbour)) continue;
        sum += neighbour;
        ++count;
      }
      if (count > 0) hole.value = sum / count;
    }
    for (const Hole& hole : holes) image(hole.x, hole.y) = hole.value;
    std::erase_if(holes, [](const Hole& hole) { return !std::isnan(hole.value); });
  }
  for (const Hole& hole : holes) image(hole.x, hole.y) = 0;
}

}  // namespace

MaskedImage MakeMasked(const Image& image, const Noise& noise, std::optional<double> saturation,
                       int margin) {
  MaskedImage masked;
  masked.pixels = masked.badness = Image(image.width() + 2 * margin, image.height() + 2 * margin);
  const double ceiling = saturation.value_or(HUGE_VAL);
  std::vector<Hole> holes;
  for (int y = 0; y < masked.pixels.height(); ++y) {
    for (int x = 0; x < masked.pixels.width(); ++x) {
      const float pixel = image.OrMissing(x - margin, y - margin);
      masked.pixels(x, y) = std::clamp((pixel - noise.sky) / noise.sigma, -1e15, 1e15);
      if (std::isnan(pixel)) holes.push_back({x, y});
      if (!(pixel >= ceiling)) continue;
      // Charge spills into the pixels around.
      for (const auto& [dx, dy] : {std::pair{0, 0}, {-1, 0}, {1, 0}, {0, -1}, {0, 1}}) {
        if (masked.badness.Contains(x + dx, y + dy)) masked.badness(x + dx, y + dy) = kClipped;
      }
    }
  }
  for (const Hole& hole : holes) masked.badness(hole.x, hole.y) = kInterpolated;
  Interpolate(masked.pixels, std::move(holes));
  return masked;
}

}  // namespace rbserve
