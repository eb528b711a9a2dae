#pragma once

#include "common/formats/stamp_file.h"

namespace rbserve {

// Stamps in FITS: one image, a cube, or one extension a plane.
absl::Status ReadFitsStamps(const std::string& name, const StampOptions& options, RowSink sink);

}  // namespace rbserve
