// Lays one frame on another from their stars alone, with no WCS.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "common/sky/detect.h"
#include "common/sky/transform.h"

namespace rbserve {

struct Alignment {
  struct Match {
    Source science;
    Source reference;
  };

  Transform to_reference;
  Transform to_science;
  std::vector<Match> matches;  // Brightest first.
  double scatter = 0;          // The median miss, in the reference's pixels.
};

// Fails, with the cause, for frames of different fields or with too few stars.
absl::StatusOr<Alignment> Align(const Detections& science, const Detections& reference,
                                int threads = 1);

}  // namespace rbserve
