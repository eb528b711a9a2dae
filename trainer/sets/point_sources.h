#pragma once

#include <functional>
#include <vector>

#include "common/frames/subtractor.h"
#include "common/sky/psf.h"

namespace rbserve {

using LooksReal = std::function<bool(const Candidate&)>;

// The difference's detections, less those that fit the frame's PSF as well as an injection would.
// Those are mostly true variables and asteroids. A clean difference can hold far more than 1% of
// them, and as bogus rows they would set a threshold that no real source reaches.
// A faint, trailed or blended one fits only roughly, and goes where `looks_real` agrees. A model's
// word alone would drop the very artefacts that it has yet to learn.
// `frame` has a subtraction of our own.
std::vector<Source> WithoutPointSources(const SubtractedFrame& frame, const Psf& psf,
                                        const LooksReal& looks_real = {});

}  // namespace rbserve
