// What does not change in one patch of sky, on the reference's pixels.
#pragma once

#include <vector>

#include "trainer/simulate/mixture.h"
#include "trainer/simulate/telescope.h"

namespace rbserve {

struct SkyObject {
  Position position;
  double flux = 0;
  Mixture shape;  // Empty for a star. A galaxy's first Gaussian is its widest.
};

struct Field {
  std::vector<SkyObject> stars;
  std::vector<SkyObject> galaxies;
  std::vector<SkyObject> nebulae;
};

// Covers a frame of `size` wherever it is pointed.
Field MakeField(const Telescope& telescope, int size, Random& random);

}  // namespace rbserve
