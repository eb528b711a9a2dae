// Lanczos-3 interpolation. OpenCV's rounds positions to 1/32 pixel, which shows in a bright star's
// residual.
#pragma once

#include "common/sky/masked_image.h"
#include "common/sky/transform.h"

namespace rbserve {

// Off the image, its edge repeats. `image` must have no missing pixels.
float Interpolate(const Image& image, Position at);
// The same for each of `row`, and faster. `image` has no missing pixel.
void InterpolateRow(const Image& image, std::span<const Position> row, float* out);

// `source` on the pixels of a frame of `width` × `height`, and on `margin` more on each side. What
// it does not cover is bad.
MaskedImage Resample(const MaskedImage& source, const Transform& to_source, int width, int height,
                     int margin, int threads = 1);

}  // namespace rbserve
