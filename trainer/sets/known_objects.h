// The quick-build paper's section 3.3: a test set whose real rows are detections of known objects,
// such as minor planets, each with one other detection from its frame as a bogus row.
#pragma once

#include "trainer/sets/frame_set.h"

namespace rbserve {

struct KnownObjectsOptions : FrameSetOptions {
  std::string objects;
  std::string variables;
  // In arcseconds.
  double match_radius = 1;
  double variable_radius = 5;
  std::optional<double> pixel_scale;
};

struct KnownObjectsReport {
  size_t listed = 0;  // In the frames that were used.
  size_t matched = 0;
  size_t matched_in_one_exposure = 0;
  size_t others = 0;  // Detections that match no known object, and why some could not be bogus:
  size_t near_object = 0;
  size_t near_variable = 0;
  size_t others_in_one_exposure = 0;
  Tally written;
  size_t frames_left_out = 0;
};

// A frame that is no use is named on standard error and left out.
absl::StatusOr<KnownObjectsReport> BuildKnownObjectsSet(const KnownObjectsOptions& options);

}  // namespace rbserve
