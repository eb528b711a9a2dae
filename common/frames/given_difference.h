// A difference that another program made: whether it is of the science frame, and its flux scale.
#pragma once

#include "common/frames/frame_reader.h"

namespace rbserve {

// Fails for a difference of another exposure. The two have one size.
absl::Status CheckSameExposure(const DetectedFrame& science, const DetectedFrame& difference);

// Fails where both have a WCS and they put some pixel at different places.
absl::Status CheckSameWcs(const Frame& science, const Frame& difference);

// Gives `difference` the zero point of its own counts, or none with the cause. `science` may be
// empty.
void SettleZeroPoint(const DetectedFrame& science, const FrameOptions& options,
                     DetectedFrame& difference);

}  // namespace rbserve
