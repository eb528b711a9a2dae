// Frames made fit for resampling and convolution, which a NaN would spread through.
#pragma once

#include <optional>

#include "common/image/image.h"
#include "common/sky/noise.h"

namespace rbserve {

// How bad a pixel is. A missing one is interpolated, and seldom far off. A saturated one may be
// many times too low.
inline constexpr float kInterpolated = 1;
inline constexpr float kClipped = 10;

struct MaskedImage {
  // Whether so much of a pixel came from bad ones that it must be masked.
  static bool IsSpoilt(float badness) { return badness > 0.05F; }

  Image pixels;  // Less the sky, in units of its noise. None is missing.
  Image badness;
};

// Adds `margin` missing pixels on each side, and interpolates over all that are missing. Marks
// them, and saturated pixels with their neighbours.
MaskedImage MakeMasked(const Image& image, const Noise& noise, std::optional<double> saturation,
                       int margin);

// Treats as missing the hot pixels and cosmic rays that are too sharp for stars of `fwhm`.
MaskedImage WithoutSpikes(MaskedImage image, double fwhm);

}  // namespace rbserve
