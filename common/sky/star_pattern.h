// Recognises frames of one field from their brightest sources, with no WCS.
#pragma once

#include <optional>
#include <vector>

#include "common/sky/source.h"

namespace rbserve {

inline constexpr size_t kPatternStars = 40;

using StarPattern = std::vector<Position>;

// The first sources that stand well apart. In a difference these are the bright stars' residuals.
StarPattern MakeStarPattern(const std::vector<Source>& brightest_first);

// A shift, after a half turn (a meridian flip) if `sign` is -1.
struct Pointing {
  Position Apply(Position at) const { return {sign * at.x + shift.x, sign * at.y + shift.y}; }

  int sign = 1;
  Position shift;
};

// What takes `pattern` onto `anchor`, to a few pixels. Absent if they are of different fields.
std::optional<Pointing> MatchStarPatterns(const StarPattern& pattern, const StarPattern& anchor);

}  // namespace rbserve
