#pragma once

#include "absl/functional/function_ref.h"
#include "common/image/image.h"

namespace rbserve {

inline constexpr int kKernelTile = 32;

// Each tile of the result gets the kernel at the tile's middle. A kernel is square, of side
// 2 `radius` + 1, and its pixel at an offset weighs the image's pixel at that same offset. Off the
// image, its edge repeats. `image` has no missing pixel.
Image Convolve(const Image& image, int radius, absl::FunctionRef<Image(Position)> kernel_at);

}  // namespace rbserve
