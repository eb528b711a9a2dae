#pragma once

#include <vector>

#include "common/sky/source.h"

namespace rbserve {

// Sets each source's stellarity by comparing its concentration with that of the frame's bright,
// unflagged sources, whose most compact clump is taken for the stars. `signal` is the frame less
// its background, in units of its noise. Returns the stars' FWHM, or 0 with no sources.
float MeasureStellarity(const Image& signal, std::vector<Source>& sources);

}  // namespace rbserve
