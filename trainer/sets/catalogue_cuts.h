// quick-build's detections, from a user's catalogue.
#pragma once

#include "common/frames/subtractor.h"

namespace rbserve {

struct CatalogueUse {
  Plane plane = Plane::kScience;  // The image that it lists.
  std::vector<Source> sources;    // With the catalogue's measurements, where it has them.
  bool class_star_ignored = false;
};

// The catalogue is the science frame's, unless more of its rows lie on the difference's sources.
// Fails if it fits neither. A CLASS_STAR of at least `least_class_star` is point-like.
absl::StatusOr<CatalogueUse> UseCatalogue(const std::string& name, const SubtractedFrame& frame,
                                          const FrameOptions& options, double least_class_star);

// The command line's differences do not pair with its science frame, which is first in `frames`.
// Moves its catalogue to the one whose sources it lists better, if there is one.
absl::Status AssignCatalogue(std::vector<FrameFiles>& frames, const FrameOptions& options,
                             int threads);

}  // namespace rbserve
