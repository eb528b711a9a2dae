// Whether a new version may take the stable one's traffic.
#pragma once

#include <string>

#include "trainer/learn/stored_model.h"
#include "trainer/learn/train.h"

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

// On the rows of an injection set that neither was trained on.
absl::StatusOr<Trial> RunTrial(const StoredModel& challenger, const StoredModel& stable,
                               const Dataset& set, const TrainOptions& options);

}  // namespace rbserve
