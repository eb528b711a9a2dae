#pragma once

#include "common/image/image.h"

namespace rbserve {

// The centre under a Gaussian window of the stars' `fwhm`, as SExtractor's XWIN_IMAGE. Neighbours
// and noise move it less than the barycentre. Returns `start` where no peak is near.
Position WindowedCentre(const Image& signal, Position start, double fwhm);

}  // namespace rbserve
