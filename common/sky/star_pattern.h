// Recognises frames of one field from their brightest sources, with no WCS.
#pragma once

#include <optional>
#include <vector>

#include "common/sky/source.h"
#include "common/sky/transform.h"

namespace rbserve {

inline constexpr size_t kPatternStars = 40;

using StarPattern = std::vector<Position>;

// The first sources that stand well apart. In a difference these are the bright stars' residuals.
StarPattern MakeStarPattern(const std::vector<Source>& brightest_first);

// These give what takes `pattern` onto `anchor`, to a few pixels, or nothing for different fields.

// Under a shift, with or without a half turn (a meridian flip).
std::optional<Transform> MatchShiftedPatterns(const StarPattern& pattern,
                                              const StarPattern& anchor);
// Under any turn or mirror. It is slower, and needs more of the stars to be shared.
std::optional<Transform> MatchTurnedPatterns(const StarPattern& pattern, const StarPattern& anchor);

}  // namespace rbserve
