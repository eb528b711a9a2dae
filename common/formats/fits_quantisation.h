#pragma once

#include "common/formats/fits_file.h"
#include "common/image/image.h"

namespace rbserve {

// fpack rounds floats to a step, with dither, so a fill value comes back as faint noise around
// itself. This marks those pixels missing in `image`, which is a slice of the current HDU.
// `mark` finds them where they are exact.
absl::Status MarkQuantisedFills(FitsFile& file, int64_t slice, void (*mark)(Image&), Image& image);

}  // namespace rbserve
