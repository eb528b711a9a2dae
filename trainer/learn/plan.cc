#include "trainer/learn/plan.h"

#include "common/base/status.h"
#include "trainer/learn/regions.h"
#include "trainer/sets/fingerprint.h"

namespace rbserve {
namespace {

// Has the last round score `fold`.
absl::Status AddFold(const Dataset& data, Split::Fold fold, HeldOutRow role, bool tests_every_row,
                     Plan& plan) {
  role.part = plan.split.group_parts > 0 ? fold.group_part : fold.region_part;
  for (const uint32_t row : plan.split.HeldOut(fold)) {
    const SetRow& one = data.index().rows[row];
    if (one.already_learnt || (one.OnlyTrains() && !(role.tests && tests_every_row))) continue;
    RB_ASSIGN_OR_RETURN(const Candidate stamps, data.Read(row));
    HeldOutRow& held = plan.held_out.emplace_back(role);
    held.stamp = StampFingerprint(stamps);
    held.real = one.real;
    held.validates = role.validates && !one.OnlyTrains();
    plan.rounds.back().scored.push_back(row);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Plan> MakePlan(const Dataset& data, Split split, bool validates, uint64_t seed,
                              bool tests_every_row) {
  Plan plan{.split = std::move(split)};
  const std::vector<Split::Fold>& folds = plan.split.folds;
  if (plan.split.hold_out) {
    Plan::Round& round = plan.rounds.emplace_back();
    RB_RETURN_IF_ERROR(AddFold(data, folds[0], {.validates = true}, tests_every_row, plan));
    plan.published = round.rows = {plan.split.TrainingRows(folds), round.scored};
    RB_RETURN_IF_ERROR(AddFold(data, folds[1], {.tests = true}, tests_every_row, plan));
    return plan;
  }

  const std::vector<int> regions = validates ? FindSkyRegions(data.index()) : std::vector<int>();
  const auto divide = [&](RowList rows) -> absl::StatusOr<FitRows> {
    if (!validates) return FitRows{std::move(rows)};
    RB_ASSIGN_OR_RETURN(RowList validation, SetAsideValidation(data.index(), regions, rows, seed));
    std::erase_if(validation, [&](uint32_t row) { return data.index().rows[row].OnlyTrains(); });
    return FitRows{std::move(rows), std::move(validation)};
  };
  RB_ASSIGN_OR_RETURN(plan.published, divide(data.AllRows()));
  for (const Split::Fold fold : folds) {
    RB_ASSIGN_OR_RETURN(plan.rounds.emplace_back().rows, divide(plan.split.TrainingRows({fold})));
    RB_RETURN_IF_ERROR(
        AddFold(data, fold, {.validates = true, .tests = true}, tests_every_row, plan));
  }
  return plan;
}

}  // namespace rbserve
