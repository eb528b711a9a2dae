#include "trainer/watch/intake.h"

#include <algorithm>

#include "common/base/parallel.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "trainer/learn/training_record.h"

namespace rbserve {
namespace {

constexpr size_t kHeldOutEvery = 4;

absl::StatusOr<Role> Examined(const FrameFiles& files, std::string_view record,
                              Subtractor& subtractor) {
  RB_ASSIGN_OR_RETURN(const SubtractedFrame frame, subtractor.Subtract(files));
  RB_RETURN_IF_ERROR(CheckFitToTrainOn(files, frame.science.found));
  const bool learnt = FrameInRecord(MakeStarPattern(frame.science.found.sources), record);
  return learnt ? Role::kTrains : Role::kNew;
}

void FillUp(std::vector<FrameFiles>& side, const std::vector<const Arrival*>& others, size_t most) {
  for (const Arrival* frame : others) {
    if (side.size() < most) side.push_back(frame->files);
  }
}

}  // namespace

std::vector<const Arrival*> WithRole(const std::vector<Arrival>& frames, const Ledger& ledger,
                                     Role role) {
  std::vector<const Arrival*> found;
  for (const Arrival& frame : frames) {
    if (ledger.RoleOf(frame) == role) found.push_back(&frame);
  }
  return found;
}

size_t Examine(const std::vector<Arrival>& frames, size_t most, std::string_view record,
               const FrameOptions& options, int threads, Ledger& ledger) {
  const std::vector<const Arrival*> unknown = WithRole(frames, ledger, Role::kUnknown);
  absl::Span<const Arrival* const> rest = unknown;
  Subtractor subtractor(options, threads, threads);
  size_t unfit = 0;
  for (size_t usable = 0; usable < most && !rest.empty();) {
    std::vector<absl::StatusOr<Role>> roles(std::min(most - usable, rest.size()));
    ParallelFor(roles.size(), threads, [&](size_t i) {
      roles[i] = Catching([&] { return Examined(rest[i]->files, record, subtractor); });
    });
    for (size_t i = 0; i < roles.size(); ++i) {
      ledger.Set(*rest[i], roles[i].value_or(Role::kUnfit));
      ++(roles[i].ok() ? usable : unfit);
      if (roles[i].ok()) continue;
      const std::string& name = rest[i]->files.science;
      const absl::Status& why = roles[i].status();
      Say(absl::StrCat("left out ",
                       (why.message().starts_with(name) ? why : About(name, why)).message()));
    }
    rest.remove_prefix(roles.size());
  }
  for (const Arrival* frame : rest) ledger.Set(*frame, Role::kPassedOver);
  return unfit;
}

Round PlanRound(const std::vector<Arrival>& frames, size_t most, Ledger& ledger) {
  const std::vector<const Arrival*> trained = WithRole(frames, ledger, Role::kTrains);
  const std::vector<const Arrival*> held_out = WithRole(frames, ledger, Role::kHeldOut);
  const std::vector<const Arrival*> fresh = WithRole(frames, ledger, Role::kNew);
  Round round;
  for (size_t i = 0; i < fresh.size(); ++i) {
    const bool holds = i % kHeldOutEvery == 1;
    ledger.Set(*fresh[i], i >= most ? Role::kPassedOver : holds ? Role::kHeldOut : Role::kTrains);
    if (i < most) (holds ? round.held_out : round.training).push_back(fresh[i]->files);
  }
  FillUp(round.held_out, held_out, std::min(most / kHeldOutEvery, most - round.training.size()));
  FillUp(round.training, trained, most - round.held_out.size());
  return round;
}

}  // namespace rbserve
