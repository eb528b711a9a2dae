#pragma once

#include "common/registry/publish.h"
#include "trainer/learn/stored_model.h"

namespace rbserve {

// The same weights and threshold, ready to publish again. It reads only `input`'s planes.
Draft Republished(const StoredModel& model, const InputSpec& input, std::string_view recipe);

// The same weights, with the threshold that passes `fpr` of the set's bogus rows. A row that the
// model trained on counts only by its held-out score. Without real rows there are no figures.
absl::StatusOr<Draft> Calibrate(const StoredModel& model, const Dataset& data, double fpr,
                                int threads);

}  // namespace rbserve
