#include "trainer/learn/regions.h"

#include <tuple>

#include "absl/container/flat_hash_map.h"

namespace rbserve {
namespace {

// Wide enough that few stars straddle a border, and narrow enough that a small frame has many.
constexpr double kRegionSide = 64;

struct Placement {
  int field = 0;  // The first group that showed it.
  Pointing pointing;
};

std::vector<Placement> PlaceGroups(const std::vector<SetGroup>& groups) {
  std::vector<Placement> placements;
  std::vector<int> fields;
  for (const SetGroup& group : groups) {
    const int self = placements.size();
    Placement& placement = placements.emplace_back(self);
    // Newest first, because frames of one field tend to come together.
    for (auto field = fields.rbegin(); field != fields.rend() && placement.field == self; ++field) {
      if (const auto pointing = MatchStarPatterns(group.pattern, groups[*field].pattern)) {
        placement = {*field, *pointing};
      }
    }
    if (placement.field == self && !group.pattern.empty()) fields.push_back(self);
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
    const Position at = placement.pointing.Apply(row.position);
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
