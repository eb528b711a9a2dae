#include "trainer/learn/dataset.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_join.h"
#include "common/base/status.h"

namespace rbserve {

absl::StatusOr<Dataset> Dataset::Open(const std::vector<std::string>& paths) {
  Dataset data;
  SetIndex& all = data.index_;
  std::map<std::string, int> group_numbers;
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
    data.first_rows_.push_back(all.rows.size());
    std::vector<int> renumbered;
    for (const SetGroup& group : set.groups) {
      const auto [entry, is_new] = group_numbers.emplace(group.name, all.groups.size());
      if (is_new) all.groups.push_back(group);
      renumbered.push_back(entry->second);
    }
    for (const SetRow& row : set.rows) all.rows.emplace_back(row).group = renumbered[row.group];
  }
  return data;
}

absl::StatusOr<Candidate> Dataset::Read(size_t row) const {
  const size_t set = std::ranges::upper_bound(first_rows_, row) - first_rows_.begin() - 1;
  return sets_[set]->Read(row - first_rows_[set]);
}

}  // namespace rbserve
