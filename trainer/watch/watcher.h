// Retrains a model as frames arrive.
#pragma once

#include <memory>
#include <optional>
#include <ostream>

#include "common/base/file_lock.h"
#include "common/base/staging.h"
#include "common/cli/program.h"
#include "trainer/adapt/auto.h"
#include "trainer/watch/intake.h"

namespace rbserve {

struct WatchOptions {
  std::string folder;
  std::string registry;
  std::string name;
  AutoOptions adapt;  // Its list has only the reference and the masks.
  size_t least_new = 10;
  size_t most_frames = 60;
  std::optional<size_t> keep;
};

// It may be killed at any moment. A round that was under way is then done again.
class Watcher {
 public:
  // Takes the first look at the folder. Fails while another watcher has this model.
  static absl::StatusOr<std::unique_ptr<Watcher>> Start(WatchOptions options, StoredModel from,
                                                        std::ostream& out);

  // If the model has no version, publishes the starting network as it is.
  absl::Status PublishFirst();

  // Takes in the frames that are as they were at the last look, and does a round if enough are new.
  absl::StatusOr<Outcome> Poll();

 private:
  // A round's version, whose trial or promotion is still to be settled.
  struct Challenger {
    VersionId id;
    std::unique_ptr<Staging> folder;  // Of the next.
    Dataset held_out;
  };

  Watcher(WatchOptions options, StoredModel from, FileLock lock, Ledger ledger, std::ostream& out);

  absl::StatusOr<Outcome> TakeIn(const Inbox::Listing& listing);
  absl::Status Retrain(const Round& round);
  absl::Status FinishRound();
  // Holds a round's temporary files.
  std::filesystem::path scratch() const;
  absl::StatusOr<Dataset> BuildTrialSet(const Round& round,
                                        const std::filesystem::path& file) const;
  // Prints whether `stable` moves. An error is a fault, which settles nothing.
  absl::Status Settle(const Challenger& challenger);
  // OK if `stable` has moved, and ABORTED for a verdict against that.
  absl::Status Challenge(const Challenger& challenger);
  absl::StatusOr<Published> PublishAsOurs(Draft draft);
  absl::Status DeleteOldVersions();
  absl::StatusOr<StoredModel> Load(int version) const;
  absl::StatusOr<StoredModel> LoadStable() const;
  bool HasVersion() const;

  WatchOptions options_;
  StoredModel from_;
  FileLock lock_;
  Ledger ledger_;
  FrameRetries retries_;
  // Both outlast a fault, so that the next poll need not train again.
  std::optional<Ledger> ledger_after_round_;
  std::optional<Challenger> challenger_;
  Inbox inbox_;
  std::ostream& out_;
  std::set<std::string> messages_;  // Those of the last poll, which are not said again.
};

}  // namespace rbserve
