#include "common/sky/convolve.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "common/sky/convolve.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which includes this file again for each target.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace rbserve::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Each vector that is loaded goes into this many rows of the result.
constexpr int kRows = 4;

// `patch` is the tile and its margin, in rows that lie `stride` apart.
void ConvolveTile(const float* patch, size_t stride, const Image& kernel, float* tile) {
  const hn::CappedTag<float, kKernelTile / 2> d;
  const int lanes = hn::Lanes(d);
  const int side = kernel.width();
  // With rows of zeros on both sides, so that the loop has no cases.
  std::vector<float> weights((side + 2 * kRows - 2) * side);
  std::ranges::copy(kernel.pixels(), &weights[(kRows - 1) * side]);
  for (int y = 0; y < kKernelTile; y += kRows) {
    for (int x = 0; x < kKernelTile; x += 2 * lanes) {
      hn::Vec<decltype(d)> sums[kRows][2];
      for (auto& row : sums) row[0] = row[1] = hn::Zero(d);
      for (int v = 0; v < side + kRows - 1; ++v) {
        const float* in = patch + (y + v) * stride + x;
        for (int u = 0; u < side; ++u) {
          const auto left = hn::LoadU(d, in + u);
          const auto right = hn::LoadU(d, in + u + lanes);
          HWY_UNROLL(4)
          for (int row = 0; row < kRows; ++row) {
            const auto weight = hn::Set(d, weights[(v + kRows - 1 - row) * side + u]);
            sums[row][0] = hn::MulAdd(weight, left, sums[row][0]);
            sums[row][1] = hn::MulAdd(weight, right, sums[row][1]);
          }
        }
      }
      HWY_UNROLL(4)
      for (int row = 0; row < kRows; ++row) {
        hn::StoreU(sums[row][0], d, tile + (y + row) * kKernelTile + x);
        hn::StoreU(sums[row][1], d, tile + (y + row) * kKernelTile + x + lanes);
      }
    }
  }
}

}  // namespace
}  // namespace rbserve::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rbserve {

HWY_EXPORT(ConvolveTile);

Image Convolve(const Image& image, int radius, absl::FunctionRef<Image(Position)> kernel_at) {
  Image out(image.width(), image.height());
  std::array<float, kKernelTile * kKernelTile> tile{};
  for (int bottom = 0; bottom < image.height(); bottom += kKernelTile) {
    for (int left = 0; left < image.width(); left += kKernelTile) {
      const Image patch = Patch(image, left - radius, bottom - radius, kKernelTile + 2 * radius);
      // Most tiles of a mask are empty.
      int used = 0;
      for (const float pixel : patch.pixels()) used |= pixel != 0;
      if (used == 0) continue;
      constexpr double kMiddle = (kKernelTile + 1) / 2.0;
      HWY_DYNAMIC_DISPATCH(ConvolveTile)(
          patch.Row(0), patch.width(), kernel_at({left + kMiddle, bottom + kMiddle}), tile.data());
      for (int y = 0; y < std::min(kKernelTile, image.height() - bottom); ++y) {
        std::copy_n(&tile[y * kKernelTile], std::min(kKernelTile, image.width() - left),
                    &out(left, bottom + y));
      }
    }
  }
  return out;
}

}  // namespace rbserve
#endif
