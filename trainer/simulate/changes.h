// The real sources of a simulated exposure.
#pragma once

#include <vector>

#include "trainer/simulate/exposure.h"

namespace rbserve {

// Up to `count`, as hosts allow, with none nearer to another than `spacing`.
std::vector<Change> DrawChanges(const Telescope& telescope, const Field& field,
                                const SimulatedExposure& exposure, size_t count, double spacing,
                                Random& random);

}  // namespace rbserve
