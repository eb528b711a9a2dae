#include "trainer/learn/split.h"

#include <algorithm>
#include <numeric>

#include "common/base/random.h"
#include "common/base/status.h"
#include "trainer/learn/regions.h"

namespace rbserve {
namespace {

constexpr int kCrossValidationParts = 5;
constexpr int kCostlyCrossedParts = 3;
constexpr int kValidationParts = 8;
constexpr int kMostParts = 250;
constexpr size_t kFewestRows = 20;
// A threshold rests on this many false positives, which fixes its rate to about a fifth.
constexpr double kFalsePositives = 30;
// A hold-out must leave this share of the rows to train on.
constexpr double kLeastTraining = 0.75;

// Rows counted by class, bogus first.
using Counts = std::array<size_t, 2>;

// A way to divide the rows: by group, or by region.
class Axis {
 public:
  Axis(std::vector<int> keys, const std::vector<SetRow>& rows)
      : keys_(std::move(keys)), counts_(std::ranges::max(keys_) + 1) {
    for (size_t i = 0; i < rows.size(); ++i) {
      ++counts_[keys_[i]][rows[i].real];
      ++total_[rows[i].real];
    }
  }

  // The most parts that can each have both classes.
  int MostParts() const {
    const auto having = [&](bool real) -> int {
      return std::ranges::count_if(counts_, [&](const Counts& count) { return count[real] > 0; });
    };
    return std::min({having(false), having(true), kMostParts});
  }

  // Each row's part. Keys go in random order to the part that has least of their classes.
  std::vector<uint8_t> Deal(int parts, Random& random) const {
    std::vector<uint8_t> row_parts(keys_.size());
    if (parts == 0) return row_parts;
    std::vector<int> order(counts_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random);
    std::vector<Counts> loads(parts);
    std::vector<uint8_t> key_parts(counts_.size());
    for (const int key : order) {
      const Counts& count = counts_[key];
      const auto lightest = std::ranges::min_element(loads, {}, [&](const Counts& load) {
        return 1.0 * load[0] / total_[0] * count[0] / total_[0] +
               1.0 * load[1] / total_[1] * count[1] / total_[1];
      });
      *lightest = {(*lightest)[0] + count[0], (*lightest)[1] + count[1]};
      key_parts[key] = lightest - loads.begin();
    }
    std::ranges::transform(keys_, row_parts.begin(), [&](int key) { return key_parts[key]; });
    return row_parts;
  }

 private:
  std::vector<int> keys_;
  std::vector<Counts> counts_;
  Counts total_{};
};

// Whether some region has rows of one class from two groups.
bool SkyRepeats(const std::vector<SetRow>& rows, const std::vector<int>& regions) {
  std::vector<std::array<int, 2>> first_group(std::ranges::max(regions) + 1, {-1, -1});
  for (size_t i = 0; i < rows.size(); ++i) {
    int& first = first_group[regions[i]][rows[i].real];
    if (first >= 0 && first != rows[i].group) return true;
    first = rows[i].group;
  }
  return false;
}

Counts Count(const std::vector<SetRow>& rows, const RowList& list) {
  Counts counts{};
  for (const uint32_t row : list) counts[rows[row].real] += !rows[row].OnlyTrains();
  return counts;
}

// `most_groups` or `most_regions` is 0 where that axis is not used.
Split PlanHoldOut(int most_groups, int most_regions, double cells) {
  Split split{.hold_out = true};
  if (most_groups == 0) {
    split.region_parts = std::min<double>(most_regions, cells);
    split.folds = {{0, 0}, {0, 1}};
    return split;
  }
  // Two parts of the groups go, and one of the regions. This ratio loses the fewest rows.
  split.region_parts = std::min<double>(most_regions, std::sqrt(cells / 2));
  if (most_regions > 0) split.region_parts = std::max(split.region_parts, 1);
  split.group_parts = std::min<double>(most_groups, cells / std::max(split.region_parts, 1));
  split.folds = {{0, 0}, {1, 0}};
  return split;
}

// Each round covers every group and every region once. Rounds stop when they have rows enough.
Split PlanCrossValidation(bool by_group, bool by_region, double share_needed, FitCost cost) {
  const bool crossed = by_group && by_region;
  const int parts = crossed && cost == FitCost::kHigh ? kCostlyCrossedParts : kCrossValidationParts;
  Split split{.group_parts = by_group ? parts : 0, .region_parts = by_region ? parts : 0};
  const int rounds = crossed ? std::ceil(std::min(share_needed, 1.0) * parts) : 1;
  for (int round = 0; round < rounds; ++round) {
    for (int part = 0; part < parts; ++part) {
      split.folds.push_back({by_group ? part : 0, by_region ? (part + round) % parts : 0});
    }
  }
  return split;
}

}  // namespace

RowList Split::HeldOut(Fold fold) const {
  RowList rows;
  for (size_t i = 0; i < group_part.size(); ++i) {
    if (group_part[i] == fold.group_part && region_part[i] == fold.region_part) rows.push_back(i);
  }
  return rows;
}

RowList Split::TrainingRows(const std::vector<Fold>& held_out) const {
  RowList rows;
  for (size_t i = 0; i < group_part.size(); ++i) {
    const auto touches = [&](Fold fold) {
      return (group_parts > 0 && group_part[i] == fold.group_part) ||
             (region_parts > 0 && region_part[i] == fold.region_part);
    };
    if (std::ranges::none_of(held_out, touches)) rows.push_back(i);
  }
  return rows;
}

absl::StatusOr<Split> MakeSplit(const SetIndex& index, double fpr, uint64_t seed, FitCost cost) {
  const std::vector<SetRow>& rows = index.rows;
  const size_t real = std::ranges::count(rows, true, &SetRow::real);
  const size_t bogus = rows.size() - real - std::ranges::count_if(rows, &SetRow::OnlyTrains);
  if (std::min(real, bogus) < kFewestRows) {
    return Invalid("there are ", real, " real and ", bogus, " bogus rows, but training needs ",
                   kFewestRows, " of each; build the set from more frames or stamps");
  }
  std::vector<int> group_keys(rows.size());
  std::ranges::transform(rows, group_keys.begin(), &SetRow::group);
  const std::vector<int> region_keys = FindSkyRegions(index);
  const Axis groups(group_keys, rows);
  const Axis regions(region_keys, rows);
  const bool by_group = groups.MostParts() >= kCrossValidationParts;
  const bool by_region =
      regions.MostParts() >= kCrossValidationParts && (!by_group || SkyRepeats(rows, region_keys));
  if (!by_group && !by_region) {
    return Invalid("each class must come from at least ", kCrossValidationParts,
                   " frames or regions of sky, so that some can be held out");
  }
  const auto deal = [&](Split split) {
    Random random = MakeRandom(seed);
    split.group_part = groups.Deal(split.group_parts, random);
    split.region_part = regions.Deal(split.region_parts, random);
    return split;
  };

  // The figure of merit is at 1%, whatever the threshold's rate.
  const double needed = kFalsePositives / std::min(fpr, 0.01);
  Split hold_out = deal(PlanHoldOut(by_group ? groups.MostParts() : 0,
                                    by_region ? regions.MostParts() : 0, bogus / needed));
  const bool affordable =
      std::ranges::all_of(hold_out.folds,
                          [&](Split::Fold fold) {
                            const Counts counts = Count(rows, hold_out.HeldOut(fold));
                            return counts[0] >= needed / 2 && counts[1] >= 500;
                          }) &&
      hold_out.TrainingRows(hold_out.folds).size() >= kLeastTraining * rows.size();
  if (affordable) return hold_out;
  return deal(PlanCrossValidation(by_group, by_region, 2 * needed / bogus, cost));
}

absl::StatusOr<RowList> SetAsideValidation(const SetIndex& index, const std::vector<int>& regions,
                                           RowList& rows, uint64_t seed) {
  absl::Status too_few =
      Invalid("too few frames or regions of sky have both classes for a network to be ",
              "validated; build the set from more frames, or use --recipe forest");
  std::vector<SetRow> own;
  std::vector<int> group_keys;
  std::vector<int> region_keys;
  for (const uint32_t row : rows) {
    own.push_back(index.rows[row]);
    group_keys.push_back(index.rows[row].group);
    region_keys.push_back(regions[row]);
  }
  if (own.empty()) return too_few;
  const Axis by_group(group_keys, own);
  const Axis by_region(region_keys, own);
  const bool enough_groups =
      by_group.MostParts() >= std::min(kValidationParts, by_region.MostParts());
  const Axis& axis = enough_groups ? by_group : by_region;
  const int parts = std::min(kValidationParts, axis.MostParts());
  if (parts < 2) return too_few;
  Random random = MakeRandom(seed);
  const std::vector<uint8_t> dealt = axis.Deal(parts, random);
  for (int part = 0; part < parts; ++part) {
    RowList aside;
    RowList rest;
    for (size_t i = 0; i < rows.size(); ++i) (dealt[i] == part ? aside : rest).push_back(rows[i]);
    if (std::ranges::min(Count(index.rows, aside)) == 0) continue;
    rows = std::move(rest);
    return aside;
  }
  return too_few;
}

}  // namespace rbserve
