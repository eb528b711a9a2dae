#pragma once

#include "common/image/input.h"
#include "common/model/forest/forest.h"
#include "trainer/learn/dataset.h"

namespace rbserve {

// Each pixel's share of the fall in Gini impurity, as rows of `data` pass down the trees. Some
// thousands of rows are enough. Planes lie one above another.
absl::StatusOr<Image> PixelImportance(const Forest& forest, const InputSpec& input,
                                      const Dataset& data);

}  // namespace rbserve
