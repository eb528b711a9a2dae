#include "common/sky/star_pattern.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "common/sky/asterisms.h"

namespace rbserve {
namespace {

constexpr double kTolerance = 4;  // A residual lies about this far from its star.
constexpr int kFewestMatches = 9;

bool Near(Position a, Position b, double distance) {
  return std::abs(a.x - b.x) < distance && std::abs(a.y - b.y) < distance;
}

// Every pair of stars votes for its shift. Cells wrap around, so the table stays small on any
// frame.
std::optional<Transform> MatchWithSign(const StarPattern& pattern, const StarPattern& anchor,
                                       int sign) {
  constexpr unsigned kSide = 128;
  std::array<uint8_t, kSide * kSide> votes{};
  const auto cell = [](double at) { return static_cast<unsigned>(std::lround(at / kTolerance)); };
  const auto tally = [&](Position shift, unsigned dx, unsigned dy) -> uint8_t& {
    return votes[(cell(shift.y) + dy) % kSide * kSide + (cell(shift.x) + dx) % kSide];
  };
  std::vector<Position> shifts;
  shifts.reserve(pattern.size() * anchor.size());
  for (const Position& star : pattern) {
    for (const Position& other : anchor) {
      shifts.push_back({other.x - sign * star.x, other.y - sign * star.y});
      ++tally(shifts.back(), 0, 0);
    }
  }

  Position best;
  int most = 0;
  for (const Position& shift : shifts) {
    int nearby = 0;
    for (const unsigned dy : {-1U, 0U, 1U}) {
      for (const unsigned dx : {-1U, 0U, 1U}) nearby += tally(shift, dx, dy);
    }
    if (nearby < kFewestMatches || nearby <= most) continue;
    Position sum;
    int matches = 0;
    for (const Position& other : shifts) {
      if (!Near(other, shift, kTolerance)) continue;
      sum = {sum.x + other.x, sum.y + other.y};
      ++matches;
    }
    if (matches > most) {
      most = matches;
      best = {sum.x / matches, sum.y / matches};
    }
  }
  if (most < kFewestMatches) return std::nullopt;
  return Transform::Fit(
      {{{0, 0}, best}, {{1, 0}, {best.x + sign, best.y}}, {{0, 1}, {best.x, best.y + sign}}}, 1);
}

}  // namespace

StarPattern MakeStarPattern(const std::vector<Source>& brightest_first) {
  StarPattern pattern;
  for (const Source& source : brightest_first) {
    if (pattern.size() == kPatternStars) break;
    const auto crowds = [&](Position star) { return Near(star, source.position, 3 * kTolerance); };
    if (std::ranges::none_of(pattern, crowds)) pattern.push_back(source.position);
  }
  return pattern;
}

std::optional<Transform> MatchShiftedPatterns(const StarPattern& pattern,
                                              const StarPattern& anchor) {
  const std::optional<Transform> upright = MatchWithSign(pattern, anchor, 1);
  return upright ? upright : MatchWithSign(pattern, anchor, -1);
}

std::optional<Transform> MatchTurnedPatterns(const StarPattern& pattern,
                                             const StarPattern& anchor) {
  const std::vector<StarPair> pairs = MatchAsterisms(pattern, anchor, kTolerance / 2);
  if (pairs.empty()) return std::nullopt;
  return Transform::Fit(pairs, 1);
}

}  // namespace rbserve
