#pragma once

#include "common/image/image.h"

namespace rbserve {

struct SkyStatistics {
  double level = 0;  // The median pixel.
  // From the scatter between pixels two apart, which neither a gradient nor a colour mosaic raises.
  double noise = 0;
};

// A quick look at up to some hundreds of rows, before a frame is fit to be measured. Pixels that
// are exactly 0 count in the level only. Zeros where there are too few pixels.
SkyStatistics SampleSky(const Image& image);

}  // namespace rbserve
