#pragma once

#include <array>

#include "common/image/candidate.h"

namespace rbserve {

// Each plane is centred, with its sky at 0 and its noise at 1.
struct TrainingStamp {
  Image& operator[](Plane plane) { return planes[static_cast<int>(plane)]; }
  const Image& operator[](Plane plane) const { return planes[static_cast<int>(plane)]; }

  std::array<Image, kAllPlanes.size()> planes;  // Empty where the model takes none.
  bool real = false;
};

}  // namespace rbserve
