#pragma once

#include "common/sky/detect.h"

namespace rbserve {

// Measures in a circle at `at`, which `image` must cover, whether or not anything was detected
// there. The flux may be negative, `area` counts the circle's pixels above `threshold`, and
// `stellarity` is left at 0.
Source MeasureForced(const Image& image, const Detections& found, Position at, float threshold);

}  // namespace rbserve
