#pragma once

#include "common/image/image.h"

namespace rbserve {

inline constexpr float kHotpantsFill = 1e-30F;
inline constexpr float kAtlasFill = -31415;

// Some of ZTF's references have it where the science stamp has NaN.
inline bool IsLargestFloat(float pixel) {
  return std::abs(pixel) == std::numeric_limits<float>::max();
}

// Turns to NaN the values that pipelines write for "no data": ±Inf, the largest float, HOTPANTS's
// 1e-30, ATLAS's -31415, and the strips of exact zeros that aligners leave along an edge.
void MarkMissing(Image& image);

// For a frame: marks the exact zeros within it that are no data, as where a resampler has masked
// the cores of stars. Those are far below the pixels around them, or too many together for chance.
void MarkZeroHoles(Image& frame);

void EraseMissing(std::vector<float>& pixels);

// `image`, less the pixels that `other` lacks. They are of one size.
Image MissingWhere(Image image, const Image& other);

// As MarkMissing, for strips of any one value along a frame's edge, as from an aligner that fills
// with the sky's level. Against those, every star would look new.
void MarkFlatEdges(Image& frame);

}  // namespace rbserve
