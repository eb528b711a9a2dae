#pragma once

#include <vector>

#include "common/sky/align.h"

namespace rbserve {

// Where in a science frame of `width` × `height` to fit the kernel: the brightest unsaturated
// sources of each part of it, less those whose flux has clearly changed.
std::vector<Position> ChooseKernelStars(const Alignment& alignment, int width, int height);

// The FWHM of the same stars in each frame, in the science frame's pixels.
struct Seeing {
  double science = 0;
  double reference = 0;
};
Seeing CompareSeeing(const Alignment& alignment);

}  // namespace rbserve
