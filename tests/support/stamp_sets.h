#pragma once

#include <string>

#include "trainer/sets/set_index.h"

namespace rbserve {

struct StampSet {
  int groups = 10;
  int rows_in_group = 40;  // A quarter are real.
  std::vector<Plane> planes = {kAllPlanes.begin(), kAllPlanes.end()};
  uint64_t seed = 1;
};

// Real rows are faint stars and bogus ones are faint hot pixels or streaks, so a model makes some
// mistakes. Returns the path.
std::string WriteStampSet(const std::string& path, const StampSet& options = {});

// Random weights for a backbone, as timm would save them. Returns the path.
std::string WriteBackboneWeights(const std::string& path, const std::string& backbone);

}  // namespace rbserve
