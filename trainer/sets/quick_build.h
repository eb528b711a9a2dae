// A training set with no labelling (the quick-build paper): stars in science frames are real, and
// everything in differences is bogus.
#pragma once

#include "trainer/sets/frame_set.h"
#include "trainer/sets/star_cuts.h"

namespace rbserve {

struct QuickBuildOptions : FrameSetOptions {
  double brightest_magnitude = kBrightestMagnitude;
  // SExtractor gives about 0.4 to what is too faint to tell, and those stars are needed.
  double least_class_star = 0.3;
};

struct QuickBuildReport {
  Tally frames;     // Those that gave each class.
  Tally available;  // Before balancing.
  CutCounts cuts;
  size_t point_sources = 0;       // Detections in differences that were not taken for bogus.
  size_t class_star_ignored = 0;  // Catalogues.
  size_t per_class = 0;
  size_t frames_left_out = 0;
};

// A frame that is no use is named on standard error and left out.
absl::StatusOr<QuickBuildReport> QuickBuild(const QuickBuildOptions& options);

}  // namespace rbserve
