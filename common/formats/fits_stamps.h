#pragma once

#include "common/formats/stamp_file.h"

namespace rbserve {

// Stamps in FITS: one image, a cube, or one extension a plane.
absl::StatusOr<std::unique_ptr<StampFile>> OpenFitsStamps(const std::string& name,
                                                          const StampOptions& options);

}  // namespace rbserve
