#include "trainer/learn/regions.h"

#include <deque>
#include <tuple>

#include "absl/container/flat_hash_map.h"

namespace rbserve {
namespace {

// Wide enough that few stars straddle a border, and narrow enough that a small frame has many.
constexpr double kRegionSide = 64;

// The search under any rotation is slow, and most pairs of a survey's frames are unrelated.
constexpr size_t kRecentFields = 8;

struct Placement {
  int field = 0;  // The first group that showed it.
  Transform to_field;
};

std::vector<Placement> PlaceGroups(const std::vector<SetGroup>& groups) {
  std::vector<Placement> placements;
  // Newest first, because frames of one field tend to come together.
  std::deque<int> fields;
  for (const SetGroup& group : groups) {
    const int self = placements.size();
    Placement& placement = placements.emplace_back(self);
    if (group.pattern.empty()) continue;
    for (size_t i = 0; i < fields.size() && placement.field == self; ++i) {
      const SetGroup& first = groups[fields[i]];
      std::optional<Transform> match = MatchShiftedPatterns(group.pattern, first.pattern);
      const bool likely = group.field.empty() ? i < kRecentFields : group.field == first.field;
      if (!match && likely) match = MatchTurnedPatterns(group.pattern, first.pattern);
      if (match) placement = {fields[i], *match};
    }
    if (placement.field == self) fields.push_front(self);
  }
  return placements;
}

}  // namespace

std::vector<int> FindSkyRegions(const SetIndex& index) {
  const std::vector<Placement> placements = PlaceGroups(index.groups);
  absl::flat_hash_map<std::tuple<int, int, int>, int> numbers;
  std::vector<int> regions;
  for (const SetRow& row : index.rows) {
    const Placement& placement = placements[row.group];
    const Position at = placement.to_field(row.position);
    const auto tile = [](double v) -> int {
      return std::isnan(v) ? 0 : std::floor(v / kRegionSide);
    };
    const int next = numbers.size();
    regions.push_back(
        numbers.try_emplace({placement.field, tile(at.x), tile(at.y)}, next).first->second);
  }
  return regions;
}

}  // namespace rbserve
