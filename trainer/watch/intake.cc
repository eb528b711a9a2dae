#include "trainer/watch/intake.h"

#include <algorithm>

#include "common/base/parallel.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "trainer/learn/training_record.h"
#include "trainer/sets/fingerprint.h"

namespace rbserve {
namespace {

constexpr size_t kHeldOutEvery = 4;

absl::StatusOr<StarPattern> StarsIfFit(const FrameFiles& files, Subtractor& subtractor) {
  RB_ASSIGN_OR_RETURN(const SubtractedFrame frame, subtractor.Subtract(files));
  RB_RETURN_IF_ERROR(CheckFitToTrainOn(files, frame.science.found));
  return MakeStarPattern(frame.science.found.sources);
}

void PassOver(absl::Span<const Arrival* const> frames, Ledger& ledger) {
  if (frames.empty()) return;
  Say(absl::StrCat("passed over ", frames.size(),
                   " older frames, as more than --max-frames are new"));
  for (const Arrival* frame : frames) ledger.Set(*frame, Role::kPassedOver);
}

void FillUp(std::vector<FrameFiles>& side, const std::vector<const Arrival*>& others, size_t most) {
  for (const Arrival* frame : others) {
    if (side.size() < most) side.push_back(frame->files);
  }
}

}  // namespace

size_t Examine(const std::vector<Arrival>& frames, size_t most, const std::vector<uint64_t>& record,
               const FrameOptions& options, int threads, Ledger& ledger) {
  const std::vector<const Arrival*> unknown = ledger.WithRole(frames, Role::kUnknown);
  absl::Span<const Arrival* const> rest = unknown;
  Subtractor subtractor(options, threads, threads);
  size_t unfit = 0;
  for (size_t fresh = 0; fresh < most && !rest.empty();) {
    std::vector<absl::StatusOr<StarPattern>> stars(
        std::min(std::max<size_t>(most - fresh, threads), rest.size()));
    ParallelFor(stars.size(), threads, [&](size_t i) {
      stars[i] = Catching([&] { return StarsIfFit(rest[i]->files, subtractor); });
    });
    for (size_t i = 0; i < stars.size(); ++i) {
      if (stars[i].ok()) {
        const Role role = FrameInRecord(*stars[i], record) ? Role::kTrains : Role::kNew;
        fresh += ledger.Identify(*rest[i], FrameFingerprint(*stars[i]), role) && role == Role::kNew;
        continue;
      }
      ledger.Set(*rest[i], Role::kUnfit);
      ++unfit;
      const std::string& name = rest[i]->files.science;
      const absl::Status& why = stars[i].status();
      Say(absl::StrCat("left out ",
                       (why.message().starts_with(name) ? why : About(name, why)).message()));
    }
    rest.remove_prefix(stars.size());
  }
  PassOver(rest, ledger);
  return unfit;
}

Round PlanRound(const std::vector<Arrival>& frames, size_t most, Ledger& ledger) {
  const std::vector<const Arrival*> trained = ledger.WithRole(frames, Role::kTrains);
  const std::vector<const Arrival*> held_out = ledger.WithRole(frames, Role::kHeldOut);
  const std::vector<const Arrival*> fresh = ledger.WithRole(frames, Role::kNew);
  Round round;
  const size_t taken = std::min(fresh.size(), most);
  for (size_t i = 0; i < taken; ++i) {
    const bool holds = i % kHeldOutEvery == 1;
    ledger.Set(*fresh[i], holds ? Role::kHeldOut : Role::kTrains);
    (holds ? round.held_out : round.training).push_back(fresh[i]->files);
  }
  PassOver(absl::MakeSpan(fresh).subspan(taken), ledger);
  FillUp(round.held_out, held_out, std::min(most / kHeldOutEvery, most - round.training.size()));
  FillUp(round.training, trained, most - round.held_out.size());
  return round;
}

}  // namespace rbserve
