// From unlabelled frames to the better of a model and its fine-tuned form.
#pragma once

#include <string>

#include "trainer/learn/stored_model.h"
#include "trainer/learn/train.h"
#include "trainer/sets/inject.h"

namespace rbserve {

struct AutoOptions {
  InjectOptions inject;  // Its set may have no name. The seed and the threads are `train`'s.
  // A few real sources that are left among the bogus rows must not set the threshold above their
  // kind.
  TrainOptions train{.most_missed = 0.02};
};

struct AutoResult {
  Draft draft;
  InjectReport injected;
  bool fine_tuned = false;  // Or the draft has the weights that it started from.
  // The two models side by side, as a table. Empty where the frames hold too few bogus detections
  // to compare them on, and the draft is then the first model as it was.
  std::string comparison;
};

// Builds the set that Adapt learns from. `from` says which detections may be real.
absl::StatusOr<InjectReport> InjectFor(const StoredModel& from, const AutoOptions& adapt);

// A hidden folder in `scratch` holds files meanwhile.
absl::StatusOr<AutoResult> Adapt(const StoredModel& from, AutoOptions options,
                                 const std::filesystem::path& scratch);

}  // namespace rbserve
