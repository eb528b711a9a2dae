// Raw frames from colour cameras, whose pixels see red, green and blue in a 2×2 pattern.
#pragma once

#include <optional>

#include "common/image/image.h"

namespace rbserve {

// A sum over many pixels of the luminance is this many times as noisy as one pixel's noise implies:
// 1 / sqrt(sum of the squared weights).
inline constexpr double kLuminanceNoiseCorrelation = 16.0 / 6;

// Whether the sky's level differs between the four kinds of pixel by more than its noise.
bool HasBayerPattern(const Image& image);

// (R + 2 G + B) / 4 at every pixel, whichever the pattern. A pixel beside a saturated one is
// saturated too. Without `saturation`, that is a highest value which several pixels share.
Image BayerLuminance(const Image& raw, std::optional<double> saturation);

}  // namespace rbserve
