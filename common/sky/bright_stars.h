// The quick-build paper's section 6.3: a forest sees little beyond a stamp's core, so it can take
// a bright star's residual for a source.
#pragma once

#include <vector>

#include "common/sky/detect.h"

namespace rbserve {

// For each of `candidates`, whether it lies within the light of a saturated or very bright source
// of the science frame. A candidate that is most of that source's light is not near it, but is it.
std::vector<bool> FindNearBright(const Detections& science, const std::vector<Source>& candidates);

}  // namespace rbserve
