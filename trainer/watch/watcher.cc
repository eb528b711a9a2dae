#include "trainer/watch/watcher.h"

#include "absl/strings/str_format.h"
#include "common/base/bytes.h"
#include "common/base/printable.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/kinds/kinds.h"
#include "common/registry/manifest.h"
#include "trainer/adapt/calibrate.h"
#include "trainer/learn/training_record.h"
#include "trainer/watch/trial.h"

namespace rbserve {
namespace {

// Marks the versions that --keep may delete.
constexpr const char* kWatchSetting = "published_by_watch";

fs::path StateFolder(const WatchOptions& options) {
  return fs::path(options.registry) / options.name / ".watch";
}

// Those that decide whether a frame is usable.
std::string SettingsText(const FrameOptions& options) {
  const Calibration& given = options.calibration;
  constexpr MaskBits kNotGiven = ~MaskBits{0};  // 0 is `--mask-bits none`.
  return absl::StrFormat("%s %g %g %g %g %g %d %d %d", Release(), given.gain.value_or(0),
                         given.saturation.value_or(0), options.reference_saturation.value_or(0),
                         options.science_threshold, options.difference_threshold, options.min_area,
                         options.mask_bits.value_or(kNotGiven),
                         options.reference_mask_bits.value_or(kNotGiven));
}

AutoOptions OnFrames(AutoOptions options, std::vector<FrameFiles> frames) {
  options.inject.list.found = std::move(frames);
  return options;
}

}  // namespace

Watcher::Watcher(WatchOptions options, StoredModel from, FileLock lock, Ledger ledger,
                 std::ostream& out)
    : options_(std::move(options)),
      from_(std::move(from)),
      lock_(std::move(lock)),
      ledger_(std::move(ledger)),
      inbox_(options_.folder, options_.adapt.inject.list),
      out_(out) {}

absl::StatusOr<std::unique_ptr<Watcher>> Watcher::Start(WatchOptions options, StoredModel from,
                                                        std::ostream& out) {
  RB_RETURN_IF_ERROR(from.CheckTunable());
  const fs::path state = StateFolder(options);
  RB_RETURN_IF_ERROR(MakeFolders(state));
  absl::StatusOr<FileLock> lock = FileLock::Take(state / "lock", FileLock::IfHeld::kFail);
  if (absl::IsUnavailable(lock.status())) {
    return Invalid("another watch is already training ", options.name, " in ", options.registry);
  }
  RB_RETURN_IF_ERROR(lock.status());
  RB_ASSIGN_OR_RETURN(Ledger ledger,
                      Ledger::Open(state / "ledger", SettingsText(options.adapt.inject.frames)));
  std::unique_ptr<Watcher> watcher(
      new Watcher(std::move(options), std::move(from), *std::move(lock), std::move(ledger), out));
  std::error_code ignored;
  fs::remove_all(watcher->scratch(), ignored);
  watcher->inbox_.Look();
  return watcher;
}

fs::path Watcher::scratch() const { return StateFolder(options_) / "scratch"; }

bool Watcher::HasVersion() const {
  const fs::path folder = fs::path(options_.registry) / options_.name;
  return !ReadModelIndex(folder).value_or(ModelIndex()).versions.empty();
}

absl::StatusOr<StoredModel> Watcher::Load(int version) const {
  return StoredModel::Load(options_.registry, {options_.name, version},
                           options_.adapt.train.settings.device);
}

absl::StatusOr<StoredModel> Watcher::LoadStable() const {
  return StoredModel::Find(options_.registry, options_.name, Device::kCpu);
}

absl::Status Watcher::PublishFirst() {
  if (HasVersion()) return absl::OkStatus();
  return PublishAsOurs(Republished(from_, from_.model->input(), "copy")).status();
}

absl::StatusOr<Published> Watcher::PublishAsOurs(Draft draft) {
  (*draft.manifest.mutable_provenance()->mutable_settings())[kWatchSetting] = "yes";
  RB_ASSIGN_OR_RETURN(Published published,
                      Publish(options_.registry, options_.name, std::move(draft), DecodeModel,
                              {.by = SetBy::kWatch}));
  out_ << "published         " << published.id.Text()
       << (published.stable == published.id.version ? ", labelled stable\n" : "\n") << std::flush;
  return published;
}

absl::StatusOr<Outcome> Watcher::TakeIn(const Inbox::Listing& listing) {
  std::vector<const Arrival*> unknown = ledger_.WithRole(listing.ready, Role::kUnknown);
  std::erase_if(unknown, [&](const Arrival* frame) { return !retries_.IsDue(*frame); });
  if (unknown.empty()) return Outcome::kAllDone;
  std::vector<uint64_t> record;
  // A stable version that does not load is reported where it matters, at the comparison.
  const auto stable = LoadStable();
  if (stable.ok() && stable->files.contains(kTrainingRecordFile)) {
    record = FromBytes<uint64_t>(stable->files.at(kTrainingRecordFile));
  }
  const size_t left_out =
      Examine(unknown, options_.most_frames, record, options_.adapt.inject.frames,
              options_.adapt.train.settings.threads, ledger_, retries_);
  // Frames that cannot be seen just now may be back.
  if (listing.faults.empty()) ledger_.KeepOnly(listing);
  RB_RETURN_IF_ERROR(MakeFolders(StateFolder(options_)));
  RB_RETURN_IF_ERROR(ledger_.Save());
  return left_out == 0 ? Outcome::kAllDone : Outcome::kSomeFailed;
}

absl::StatusOr<Outcome> Watcher::Poll() {
  if (ledger_after_round_) RB_RETURN_IF_ERROR(FinishRound());
  const Inbox::Listing listing = inbox_.Look();
  RB_ASSIGN_OR_RETURN(Outcome outcome, TakeIn(listing));
  if (listing.lacking > 0) outcome = Outcome::kSomeFailed;
  const size_t fresh = ledger_.WithRole(listing.ready, Role::kNew).size();
  const bool enough = fresh >= options_.least_new;
  std::set<std::string> messages = listing.faults;
  if (!enough) {
    messages.insert(absl::StrCat("waiting: ", fresh, " of the ", options_.least_new,
                                 " new frames that a round needs"));
  }
  for (const std::string& message : messages) {
    if (messages_.contains(message)) continue;
    listing.faults.contains(message) ? Warn(message) : Say(message);
  }
  messages_ = std::move(messages);
  if (!enough) return outcome;

  Ledger after = ledger_;
  const Round round = PlanRound(listing.ready, options_.most_frames, after);
  Say(absl::StrCat(fresh, " frames are new: training on ", round.training.size(), ", with ",
                   round.held_out.size(), " held out"));
  RB_RETURN_IF_ERROR(Retrain(round));
  ledger_after_round_ = std::move(after);
  RB_RETURN_IF_ERROR(FinishRound());
  return outcome;
}

absl::Status Watcher::FinishRound() {
  if (challenger_) RB_RETURN_IF_ERROR(Settle(*challenger_));
  challenger_.reset();
  RB_RETURN_IF_ERROR(MakeFolders(StateFolder(options_)));
  RB_RETURN_IF_ERROR(ledger_after_round_->Save());
  ledger_ = *std::exchange(ledger_after_round_, std::nullopt);
  return DeleteOldVersions();
}

absl::StatusOr<Dataset> Watcher::BuildTrialSet(const Round& round, const fs::path& file) const {
  AutoOptions options = OnFrames(options_.adapt, round.held_out);
  SetOptions& set = options.inject.set;
  set.out = file;
  if (const auto stable = LoadStable(); stable.ok()) {
    set.stamp_size = std::max(set.stamp_size, stable->model->input().size | 1);
  }
  RB_RETURN_IF_ERROR(InjectFor(from_, options).status());
  return Dataset::Open({file});
}

absl::Status Watcher::Retrain(const Round& round) {
  // First, so that whatever may keep it from being built fails the round, which is then done again.
  auto folder = std::make_unique<Staging>(scratch());
  RB_ASSIGN_OR_RETURN(Dataset held_out, BuildTrialSet(round, folder->path() / "trial.fits"));
  RB_ASSIGN_OR_RETURN(AutoResult result,
                      Adapt(from_, OnFrames(options_.adapt, round.training), scratch()));
  // It has learnt nothing, and has said why.
  if (result.comparison.empty() && HasVersion()) return absl::OkStatus();
  out_ << (result.fine_tuned ? "fine-tuned        " : "kept the weights  ") << from_.id.Text()
       << '\n';
  RB_ASSIGN_OR_RETURN(const Published published, PublishAsOurs(std::move(result.draft)));
  if (published.stable != published.id.version) {
    challenger_.emplace(published.id, std::move(folder), std::move(held_out));
  }
  return absl::OkStatus();
}

absl::Status Watcher::Settle(const Challenger& challenger) {
  const std::string name = challenger.id.Text();
  const absl::Status moved = Catching([&] { return Challenge(challenger); });
  if (moved.ok()) {
    out_ << "promoted          " << name << " is labelled stable\n" << std::flush;
    return absl::OkStatus();
  }
  if (!absl::IsAborted(moved)) return About(name + " is not promoted yet", moved);
  out_ << "not promoted      " << name << ": " << Printable(moved.message()) << '\n' << std::flush;
  const int stable =
      ReadModelIndex(fs::path(options_.registry) / options_.name).value_or(ModelIndex()).Stable();
  const VersionId held{options_.name, stable};
  if (ReadSetBy(options_.registry, held, kStableLabel) != SetBy::kPerson) return absl::OkStatus();
  Warn(absl::StrCat("watch moves stable only from where auto or watch put it. To promote ", name,
                    ", run: rb-trainer label ", name,
                    " stable --registry DIR. To hand stable back to watch, run: rb-trainer label ",
                    stable > 0 ? held.Text() : name, " stable --hand-to-watch --registry DIR"));
  return absl::OkStatus();
}

absl::Status Watcher::Challenge(const Challenger& challenger) {
  // What is wrong with a version or with the frames will be no better next time.
  const auto as_verdict = [](const absl::Status& status) {
    return IsBadInput(status) || absl::IsNotFound(status) ? absl::AbortedError(status.message())
                                                          : status;
  };
  const absl::StatusOr<StoredModel> model = Load(challenger.id.version);
  RB_RETURN_IF_ERROR(as_verdict(model.status()));
  const absl::StatusOr<StoredModel> stable = LoadStable();
  RB_RETURN_IF_ERROR(as_verdict(About("stable does not load", stable.status())));
  if (stable->id == challenger.id) return absl::OkStatus();

  const absl::StatusOr<Trial> trial =
      RunTrial(*model, *stable, challenger.held_out, options_.adapt.train);
  RB_RETURN_IF_ERROR(as_verdict(trial.status()));
  out_ << trial->account;
  RB_RETURN_IF_ERROR(as_verdict(trial->no_worse));
  return PromoteAsWatch(options_.registry, challenger.id, stable->id.version);
}

absl::Status Watcher::DeleteOldVersions() {
  if (!options_.keep || !HasVersion()) return absl::OkStatus();
  const auto ours = [&](int version) {
    const VersionId id{options_.name, version};
    const absl::StatusOr<v1::Manifest> manifest = ReadManifest(id.Folder(options_.registry));
    return id != from_.id && manifest.ok() &&
           manifest->provenance().settings().contains(kWatchSetting);
  };
  RB_ASSIGN_OR_RETURN(const std::vector<int> deleted,
                      DeleteUnlabelled(options_.registry, options_.name, *options_.keep, ours));
  for (const int version : deleted) {
    out_ << "deleted           " << VersionId{options_.name, version}.Text() << '\n' << std::flush;
  }
  return absl::OkStatus();
}

}  // namespace rbserve
