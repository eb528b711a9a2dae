#include "trainer/vote/common_rows.h"

#include <algorithm>
#include <map>
#include <optional>

#include "common/base/bytes.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "trainer/learn/learner.h"
#include "trainer/learn/score_rows.h"
#include "trainer/sets/fingerprint.h"

namespace rbserve {
namespace {

constexpr size_t kParts = 5;

// One member's word on each of some rows.
using Answers = std::vector<std::optional<HeldOutRow>>;

HeldOut StoredRows(const StoredModel& member) {
  const auto file = member.files.find(kHeldOutFile);
  return file == member.files.end() ? HeldOut() : FromBytes<HeldOutRow>(file->second);
}

Answers LookUp(const StoredModel& member, const HeldOut& wanted) {
  // Copies of a stamp are paired off in order.
  std::multimap<std::pair<uint64_t, bool>, HeldOutRow> stored;
  for (const HeldOutRow& row : StoredRows(member))
    stored.emplace(std::pair(row.stamp, row.real), row);
  Answers answers(wanted.size());
  for (size_t i = 0; i < wanted.size(); ++i) {
    const auto [first, end] = stored.equal_range({wanted[i].stamp, wanted[i].real});
    if (first != end) answers[i] = stored.extract(first).mapped();
  }
  return answers;
}

CommonRows Join(HeldOut rows, const std::vector<Answers>& members) {
  CommonRows common{.scores = std::vector<std::vector<float>>(members.size())};
  for (size_t i = 0; i < rows.size(); ++i) {
    HeldOutRow& row = rows[i];
    for (const Answers& answers : members) {
      row.validates &= answers[i] && answers[i]->validates;
      row.tests &= answers[i] && answers[i]->tests;
    }
    if (!row.validates && !row.tests) continue;
    common.rows.push_back(row);
    for (size_t m = 0; m < members.size(); ++m) common.scores[m].push_back(members[m][i]->score);
  }
  return common;
}

}  // namespace

CommonRows SharedHeldOut(const std::vector<StoredModel>& members) {
  const HeldOut rows = StoredRows(members[0]);
  std::vector<Answers> answers(members.size());
  std::ranges::transform(members, answers.begin(), [&](auto& one) { return LookUp(one, rows); });
  return Join(rows, answers);
}

absl::StatusOr<CommonRows> RowsOfSet(absl::Span<const StoredModel> members, const Dataset& data,
                                     int threads) {
  const SetIndex& set = data.index();
  HeldOut rows;
  for (const uint32_t i : data.AllRows()) {
    RB_ASSIGN_OR_RETURN(const Candidate stamps, data.Read(i));
    const SetRow& row = set.rows[i];
    const uint8_t part = (set.groups.size() >= kParts ? row.group : i) % kParts;
    rows.push_back(
        {StampFingerprint(stamps), 0, row.real, part, !row.OnlyTrains(), !row.OnlyTrains()});
  }
  std::vector<Answers> all;
  for (const StoredModel& member : members) {
    RB_RETURN_IF_ERROR(member.CheckPlanes(set));
    RB_ASSIGN_OR_RETURN(const std::vector<bool> seen, member.SeenRows(data));
    // Its stored scores rest on all of its planes.
    const bool same_planes = CheckSetHasPlanes(set, member.model->input().planes, "").ok();
    Answers& answers = all.emplace_back(same_planes ? LookUp(member, rows) : Answers(rows.size()));
    RowList fresh;
    for (const uint32_t i : data.AllRows()) {
      // A member's own parts keep a fold's model apart from the rows that test it.
      if (answers[i]) rows[i].part = answers[i]->part;
      if (!answers[i] && !seen[i]) fresh.push_back(i);
    }
    if (!fresh.empty() && !member.HasTrainingRecord()) {
      Say(absl::StrCat("warning: ", member.id.Text(),
                       " has no full record of its frames; if the set shares any, the weights and "
                       "the figures are too kind to it"));
    }
    RB_ASSIGN_OR_RETURN(const auto scores, ScoreRows(*member.model, data, fresh, threads));
    for (size_t i = 0; i < fresh.size(); ++i) {
      answers[fresh[i]] = HeldOutRow{.score = scores[i], .validates = true, .tests = true};
    }
  }
  return Join(std::move(rows), all);
}

}  // namespace rbserve
