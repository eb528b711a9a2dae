#include "common/sky/convolve.h"

#include <algorithm>
#include <array>

namespace rbserve {
namespace {

using TileRow = std::array<float, kKernelTile>;

// A row's sums fit in vector registers.
TileRow ConvolveRow(const Image& patch, const Image& kernel, int y) {
  TileRow sums{};
  for (int v = 0; v < kernel.height(); ++v) {
    const float* row = &patch.pixels()[(y + v) * patch.width()];
    for (int u = 0; u < kernel.width(); ++u) {
      const float weight = kernel(u, v);
#pragma GCC unroll 32
      for (int x = 0; x < kKernelTile; ++x) sums[x] += weight * row[u + x];
    }
  }
  return sums;
}

}  // namespace

Image Convolve(const Image& image, int radius, absl::FunctionRef<Image(Position)> kernel_at) {
  Image out(image.width(), image.height());
  for (int bottom = 0; bottom < image.height(); bottom += kKernelTile) {
    for (int left = 0; left < image.width(); left += kKernelTile) {
      const Image patch = Patch(image, left - radius, bottom - radius, kKernelTile + 2 * radius);
      // Most tiles of a mask are empty.
      if (std::ranges::all_of(patch.pixels(), [](float pixel) { return pixel == 0; })) continue;
      constexpr double kMiddle = (kKernelTile + 1) / 2.0;
      const Image kernel = kernel_at({left + kMiddle, bottom + kMiddle});
      for (int y = 0; y < std::min(kKernelTile, image.height() - bottom); ++y) {
        std::copy_n(ConvolveRow(patch, kernel, y).begin(),
                    std::min(kKernelTile, image.width() - left), &out(left, bottom + y));
      }
    }
  }
  return out;
}

}  // namespace rbserve
