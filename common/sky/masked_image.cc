#include "common/sky/masked_image.h"

#include <algorithm>
#include <vector>

#include "common/base/statistics.h"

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

// The median of the eight pixels that lie `step` away.
double Surroundings(const Image& image, int x, int y, int step) {
  std::vector<float> ring;
  for (int i = 0; i < 9; ++i) {
    if (i == 4) continue;
    ring.push_back(image(std::clamp(x + (i % 3 - 1) * step, 0, image.width() - 1),
                         std::clamp(y + (i / 3 - 1) * step, 0, image.height() - 1)));
  }
  return Median(std::move(ring));
}

}  // namespace

MaskedImage MakeMasked(const Image& image, const Noise& noise, std::optional<double> saturation,
                       int margin) {
  const int width = image.width() + 2 * margin;
  const int height = image.height() + 2 * margin;
  MaskedImage masked{{width, height, kMissing}, {width, height}};
  for (int y = 0; y < image.height(); ++y) {
    std::transform(image.Row(y), image.Row(y) + image.width(), &masked.pixels(margin, margin + y),
                   [sky = noise.sky, inverse = 1 / noise.sigma](float pixel) {
                     return std::clamp<float>((pixel - sky) * inverse, -1e15F, 1e15F);
                   });
  }
  const double ceiling = saturation.value_or(HUGE_VAL);
  std::vector<Hole> holes;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const float pixel = image.OrMissing(x - margin, y - margin);
      if (pixel < ceiling) continue;
      if (std::isnan(pixel)) {
        holes.push_back({x, y});
        continue;
      }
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

MaskedImage WithoutSpikes(MaskedImage image, double fwhm) {
  constexpr float kLeastSpike = 7;
  // The share of a star's peak that the pixels around it hold, with room for a sharper star.
  const double beside = std::exp2(-4 / std::pow(0.8 * fwhm, 2));
  const double around = (beside + beside * beside) / 2;
  Image& pixels = image.pixels;
  std::vector<Hole> holes;
  for (int y = 1; y + 1 < pixels.height(); ++y) {
    for (int x = 1; x + 1 < pixels.width(); ++x) {
      const float lowest =
          std::min(pixels(x - 1, y) + pixels(x + 1, y), pixels(x, y - 1) + pixels(x, y + 1)) / 2;
      if (pixels(x, y) - lowest < kLeastSpike) continue;
      const double near = Surroundings(pixels, x, y, 1);
      const double shoulder = std::abs(near - Surroundings(pixels, x, y, 3));
      // The last two terms allow for the noise and the curvature of a bright source.
      const double limit = kLeastSpike + 3 * shoulder * (1 - around) / around +
                           std::sqrt(std::abs(near)) + 0.1 * std::abs(near);
      if (pixels(x, y) - near > limit) holes.push_back({x, y});
    }
  }
  for (const Hole& hole : holes) {
    pixels(hole.x, hole.y) = kMissing;
    image.badness(hole.x, hole.y) = kInterpolated;
  }
  Interpolate(pixels, std::move(holes));
  return image;
}

}  // namespace rbserve
