#pragma once

#include <vector>

#include "common/sky/footprint.h"
#include "common/sky/source.h"

namespace rbserve {

// Each footprint's position, flux, FWHM, area and flags, other than saturation. `signal` is the
// frame less its background, in units of its noise, and so are the fluxes. `electrons` is how many
// one such unit holds, or 0 to leave out the sources' own photon noise.
std::vector<Source> MeasureSources(const Image& signal, const std::vector<Footprint>& footprints,
                                   double electrons);

}  // namespace rbserve
