#pragma once

#include <vector>

#include "common/sky/footprint.h"

namespace rbserve {

// SExtractor's deblending: cuts `island` at 32 levels from `threshold` to its peak, and splits it
// wherever two branches each hold 0.5% of its flux. Every pixel ends in exactly one footprint.
// `island` is as FindIslands gives it.
std::vector<Footprint> Deblend(std::vector<Pixel> island, float threshold);

}  // namespace rbserve
