// What an exposure holds that is not on the sky.
#pragma once

#include <string_view>

#include "common/base/random.h"
#include "trainer/simulate/mixture.h"

namespace rbserve {

enum class Artefact {
  kCosmicRay,
  kHotPixel,
  kBlemish,
  kDarkSpot,
  kBadColumn,
  kSatellite,
  kGhost,
  kBanding,
};

std::string_view ArtefactName(Artefact artefact);

// Adds one, anywhere, to `layer`, whose unit is the sky's noise. `fwhm` is the stars'.
void AddArtefact(Artefact artefact, double fwhm, Image& layer, Random& random);

}  // namespace rbserve
