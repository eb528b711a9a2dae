#pragma once

#include <vector>

#include "common/sky/footprint.h"

namespace rbserve {

// Smooths with SExtractor's default 3×3 filter, and finds the 8-connected sets of at least
// `min_area` pixels above `threshold`. No missing pixel is in any. Both the sets and their pixels
// are in the order of the frame's.
std::vector<std::vector<Pixel>> FindIslands(const Image& signal, float threshold, int min_area);

}  // namespace rbserve
