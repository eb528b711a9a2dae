#pragma once

#include <vector>

#include "common/frames/subtractor.h"
#include "common/sky/psf.h"

namespace rbserve {

// The difference's detections, less those that fit the frame's PSF as well as an injection would.
// Those are mostly true variables and asteroids. A clean difference can hold far more than 1% of
// them, and as bogus rows they would set a threshold that no real source reaches.
// `frame` has a subtraction of our own.
std::vector<Source> WithoutPointSources(const SubtractedFrame& frame, const Psf& psf);

}  // namespace rbserve
