#pragma once

#include <vector>

#include "trainer/sets/set_index.h"

namespace rbserve {

// Numbers, from 0, the patch of sky that each row lies in. Groups whose star patterns match share
// their patches, so a star keeps its number however the telescope was pointed.
std::vector<int> FindSkyRegions(const SetIndex& index);

}  // namespace rbserve
