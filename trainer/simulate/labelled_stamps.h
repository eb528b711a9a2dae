// The detections of one simulated visit, labelled by its truth.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "trainer/sets/set_index.h"

namespace rbserve {

struct LabelledStamp {
  SetRow row;  // Its origin is the kind of source or artefact.
  Candidate stamps;
};

// From a random telescope. A negative detection's difference is negated, as the server would.
absl::StatusOr<std::vector<LabelledStamp>> SimulateStamps(uint64_t seed, int stamp_size);

}  // namespace rbserve
