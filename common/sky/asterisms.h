// Recognises one frame's stars among another's, from the shapes of the triangles that they make.
#pragma once

#include <vector>

#include "common/sky/transform.h"

namespace rbserve {

inline constexpr double kLargestScale = 2.1;

// Some stars of one patch of sky that are in both lists, under any shift, rotation or mirror, and
// any scale within kLargestScale. Empty unless chance would give so good a match less than once in
// 10,000 searches. The lists are brightest first, and their stars stand a few `tolerance` apart.
std::vector<StarPair> MatchAsterisms(const std::vector<Position>& from,
                                     const std::vector<Position>& to, double tolerance);

}  // namespace rbserve
