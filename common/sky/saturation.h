#pragma once

#include <optional>
#include <vector>

#include "common/sky/background.h"
#include "common/sky/footprint.h"

namespace rbserve {

// A little under the level at which the frame's brightest stars go flat. Absent if none does.
std::optional<double> EstimateSaturation(const Image& image, const Background& background,
                                         const std::vector<Footprint>& footprints);

}  // namespace rbserve
