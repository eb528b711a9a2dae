#pragma once

#include "common/formats/fits_file.h"
#include "common/image/image.h"

namespace rbserve {

// fpack rounds floats to a step, with dither, so a fill value comes back as faint noise around
// itself. This marks those pixels missing in `image`, which is a slice of the current HDU.
absl::Status MarkQuantisedFills(FitsFile& file, int64_t slice, Image& image);

}  // namespace rbserve
