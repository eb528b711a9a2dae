#include "common/image/missing.h"

#include <algorithm>
#include <vector>

namespace rbserve {
namespace {

constexpr float kHotpantsFill = 1e-30F;
constexpr float kAtlasFill = -31415;

// Even integer noise of one count gives a run this long less than once in a million.
constexpr int kShortestStrip = 16;

// Marks the zeros in the run that goes inwards from `start` on an edge.
void FindStrip(const std::vector<float>& pixels, ptrdiff_t start, ptrdiff_t step, int length,
               std::vector<bool>& in_strip) {
  int run = 0;
  int zeros = 0;
  for (; run < length; ++run) {
    const float pixel = pixels[start + run * step];
    if (pixel == 0) {
      ++zeros;
    } else if (!std::isnan(pixel)) {
      break;
    }
  }
  if (zeros < kShortestStrip) return;
  for (int i = 0; i < run; ++i) in_strip[start + i * step] = true;
}

void MarkZeroStrips(Image& image) {
  std::vector<float>& pixels = image.pixels();
  if (std::ranges::count(pixels, 0.0F) < kShortestStrip) return;
  const ptrdiff_t width = image.width();
  const ptrdiff_t height = image.height();
  std::vector<bool> in_strip(pixels.size());
  for (ptrdiff_t y = 0; y < height; ++y) {
    FindStrip(pixels, y * width, 1, width, in_strip);
    FindStrip(pixels, y * width + width - 1, -1, width, in_strip);
  }
  for (ptrdiff_t x = 0; x < width; ++x) {
    FindStrip(pixels, x, width, height, in_strip);
    FindStrip(pixels, (height - 1) * width + x, -width, height, in_strip);
  }

  // Where zero is the sky itself (photon counts, clipped or noiseless data), it is no fill.
  size_t others = 0;
  size_t other_zeros = 0;
  for (size_t i = 0; i < pixels.size(); ++i) {
    if (in_strip[i] || std::isnan(pixels[i])) continue;
    ++others;
    other_zeros += pixels[i] == 0;
  }
  if (others < 100 || other_zeros > others * 0.45) return;

  // Zeros that touch a strip belong to it, such as the short rows at the tip of a wedge.
  std::vector<std::pair<int, int>> pending;
  for (size_t i = 0; i < pixels.size(); ++i) {
    if (in_strip[i]) pending.emplace_back(i % width, i / width);
    while (!pending.empty()) {
      const auto [x, y] = pending.back();
      pending.pop_back();
      if (image.OrMissing(x, y) != 0) continue;
      image(x, y) = kMissing;
      pending.insert(pending.end(), {{x - 1, y}, {x + 1, y}, {x, y - 1}, {x, y + 1}});
    }
  }
}

}  // namespace

void MarkMissing(Image& image) {
  for (float& pixel : image.pixels()) {
    if (std::isinf(pixel) || pixel == kHotpantsFill || pixel == kAtlasFill) pixel = kMissing;
  }
  MarkZeroStrips(image);
}

}  // namespace rbserve
