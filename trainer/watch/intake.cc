#include "trainer/watch/intake.h"

#include <algorithm>

#include "common/base/checksum.h"
#include "common/base/files.h"
#include "common/base/parallel.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/formats/fits_images.h"
#include "trainer/learn/training_record.h"
#include "trainer/sets/fingerprint.h"

namespace rbserve {
namespace {

constexpr size_t kHeldOutEvery = 4;

absl::StatusOr<StarPattern> StarsIfFit(const FrameFiles& files, Subtractor& subtractor) {
  return Catching([&]() -> absl::StatusOr<StarPattern> {
    RB_ASSIGN_OR_RETURN(const SubtractedFrame frame, subtractor.Subtract(files));
    RB_RETURN_IF_ERROR(CheckFitToTrainOn(files, frame.science.found));
    return MakeStarPattern(frame.science.found.sources);
  });
}

// Libraries report a failed read as a damaged file. So an error is a verdict on the frame only if
// its files can be read whole, and a second try, with nothing cached, fails too.
absl::StatusOr<StarPattern> TryAgain(const FrameFiles& files, const FrameOptions& options,
                                     int threads) {
  for (const std::string& name : InputNames({}, {files})) {
    if (name.empty()) continue;
    const fs::path path = FitsName::Parse(name).path;
    RB_RETURN_IF_ERROR(CheckInputFile(path));
    if (const absl::Status read = Sha256OfFile(path).status(); !read.ok()) {
      return absl::UnavailableError(read.message());
    }
  }
  Subtractor subtractor(options, threads, {files});
  return StarsIfFit(files, subtractor);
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

bool FrameRetries::IsDue(const Arrival& frame) {
  const auto wait = waits_.find(frame.identity);
  return wait == waits_.end() || --wait->second.left <= 0;
}

void FrameRetries::NoteFault(const Arrival& frame) {
  constexpr int kMostPolls = 256;
  Wait& wait = waits_[frame.identity];
  wait.left = wait.polls = std::clamp(2 * wait.polls, 1, kMostPolls);
}

size_t Examine(const std::vector<const Arrival*>& unknown, size_t most,
               const std::vector<uint64_t>& record, const FrameOptions& options, int threads,
               Ledger& ledger, FrameRetries& retries) {
  absl::Span<const Arrival* const> rest = unknown;
  size_t left_out = 0;
  for (size_t fresh = 0; fresh < most && !rest.empty();) {
    std::vector<FrameFiles> files;
    for (const Arrival* frame : rest.subspan(0, std::max<size_t>(most - fresh, threads))) {
      files.push_back(frame->files);
    }
    std::vector<absl::StatusOr<StarPattern>> stars(files.size());
    {
      Subtractor subtractor(options, threads, files);
      ParallelFor(files.size(), subtractor.frames_at_once(),
                  [&](size_t i) { stars[i] = StarsIfFit(files[i], subtractor); });
    }
    for (size_t i = 0; i < files.size(); ++i) {
      const Arrival& frame = *rest[i];
      if (IsBadInput(stars[i].status())) stars[i] = TryAgain(files[i], options, threads);
      if (stars[i].ok()) {
        retries.Forget(frame);
        const Role role = FrameInRecord(*stars[i], record) ? Role::kTrains : Role::kNew;
        fresh += ledger.Identify(frame, FrameFingerprint(*stars[i]), role) && role == Role::kNew;
        continue;
      }
      const absl::Status& why = stars[i].status();
      if (IsBadInput(why)) {
        retries.Forget(frame);
        ledger.Set(frame, Role::kUnfit);
      } else {
        retries.NoteFault(frame);
      }
      ++left_out;
      const std::string& name = files[i].science;
      Warn(absl::StrCat("left out ",
                        (why.message().starts_with(name) ? why : About(name, why)).message(),
                        IsBadInput(why) ? "" : "; it will be tried again"));
    }
    rest.remove_prefix(files.size());
  }
  PassOver(rest, ledger);
  return left_out;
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
