#pragma once

#include <vector>

#include "common/sky/align.h"

namespace rbserve {

// Where in a science frame of `width` × `height` to fit the kernel: the brightest unsaturated
// stars of each part of it, and galaxies only where stars are few.
std::vector<Position> ChooseKernelStars(const Alignment& alignment, int width, int height);

// The FWHM of the same stars in each frame, in the science frame's pixels.
struct Seeing {
  double science = 0;
  double reference = 0;
};
Seeing CompareSeeing(const Alignment& alignment);

// The median of the bright stars' counts in the science frame over those in the reference.
double CompareFluxes(const Alignment& alignment);

}  // namespace rbserve
