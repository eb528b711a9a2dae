#include "trainer/learn/dataset.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_join.h"
#include "common/base/bytes.h"
#include "common/base/status.h"
#include "common/cli/console.h"

namespace rbserve {
namespace {

// A frame is known by its stars. One name may be used on two nights, and one frame spelt two ways.
std::string Identity(const SetGroup& group) {
  return group.pattern.empty() ? group.name : std::string(AsBytes(group.pattern));
}

}  // namespace

absl::StatusOr<Dataset> Dataset::Open(const std::vector<std::string>& paths) {
  Dataset data;
  SetIndex& all = data.index_;
  std::map<std::string, int> group_numbers;
  absl::flat_hash_set<std::tuple<int, std::string, double, double>> detections;
  for (const std::string& path : paths) {
    RB_ASSIGN_OR_RETURN(data.sets_.emplace_back(), SetReader::Open(path));
    const SetIndex& set = data.sets_.back()->index();
    if (data.sets_.size() == 1) all = {.planes = set.planes, .size = set.size};
    if (set.planes != all.planes) {
      return Invalid(path, ": its planes are ", absl::StrJoin(PlaneNames(set.planes), ","), " but ",
                     paths[0], "'s are ", absl::StrJoin(PlaneNames(all.planes), ","),
                     "; such sets do not mix");
    }
    all.size = std::min(all.size, set.size);
    std::vector<int> renumbered;
    for (const SetGroup& group : set.groups) {
      const auto [entry, is_new] = group_numbers.emplace(Identity(group), all.groups.size());
      if (is_new) all.groups.push_back(group);
      renumbered.push_back(entry->second);
    }
    size_t repeats = 0;
    for (size_t i = 0; i < set.rows.size(); ++i) {
      SetRow row = set.rows[i];
      row.group = renumbered[row.group];
      const auto [x, y] = row.position;
      if (!std::isnan(x) &&
          !detections.emplace(row.group, absl::StrCat(row.real, row.origin), x, y).second) {
        ++repeats;
        continue;
      }
      all.rows.push_back(std::move(row));
      data.sources_.emplace_back(data.sets_.back().get(), i);
    }
    if (repeats > 0) {
      Say(absl::StrCat(path, ": ", repeats, " rows repeat earlier ones, and count once"));
    }
  }
  return data;
}

Dataset Dataset::Subset(const RowList& rows) const {
  Dataset subset;
  subset.sets_ = sets_;
  subset.index_ = {index_.planes, index_.size};
  std::map<int, int> renumbered;
  for (const uint32_t number : rows) {
    subset.sources_.push_back(sources_[number]);
    SetRow& row = subset.index_.rows.emplace_back(index_.rows[number]);
    const auto [group, is_new] = renumbered.emplace(row.group, renumbered.size());
    if (is_new) subset.index_.groups.push_back(index_.groups[row.group]);
    row.group = group->second;
  }
  return subset;
}

void Dataset::MarkLearnt(const std::vector<bool>& seen) {
  for (size_t i = 0; i < seen.size(); ++i) index_.rows[i].already_learnt = seen[i];
}

RowList Dataset::AllRows() const {
  RowList rows(index_.rows.size());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

absl::StatusOr<Candidate> Dataset::Read(size_t row) const {
  return sources_[row].first->Read(sources_[row].second);
}

}  // namespace rbserve
