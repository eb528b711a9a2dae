#pragma once

#include <vector>

#include "common/sky/footprint.h"

namespace rbserve {

// SExtractor's cleaning: a detection that would not have reached `threshold` over `min_area`
// pixels without the wings of a brighter neighbour is merged into that neighbour.
// Returns the rest, brightest first.
std::vector<Footprint> Clean(std::vector<Footprint> footprints, float threshold, int min_area);

}  // namespace rbserve
