// Whether a new version may take the stable one's traffic.
#pragma once

#include <string>

#include "trainer/adapt/auto.h"

namespace rbserve {

// Shares of the rows.
struct Showing {
  double missed_at_fpr = 0;
  // At the model's own threshold. The false positives are among ordinary detections.
  double missed = 0;
  double false_positives = 0;
};

// OK, or the way in which `challenger` does worse.
absl::Status CheckNoWorse(const Showing& challenger, const Showing& stable,
                          const TrainOptions& options);

struct Trial {
  std::string account;  // A table for the log.
  absl::Status no_worse;
};

// On injections and detections in the frames of `options`, less those that either was trained on.
// `from` says which detections may be real, as it did in training.
absl::StatusOr<Trial> RunTrial(const StoredModel& challenger, const StoredModel& stable,
                               const StoredModel& from, AutoOptions options,
                               const std::filesystem::path& scratch);

}  // namespace rbserve
