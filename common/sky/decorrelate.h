#pragma once

#include "common/image/image.h"

namespace rbserve {

// The kernel that whitens a difference's noise again, where one frame was convolved with `kernel`
// (Rubin's DMTN-021). It keeps flux. `noise_ratio` is the other frame's noise over the convolved
// one's before that, on one flux scale. `kernel` sums to 1.
Image DecorrelationKernel(const Image& kernel, double noise_ratio);

}  // namespace rbserve
