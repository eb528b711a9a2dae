// A training set with no labelling (the quick-build paper): stars in science frames are real, and
// everything in differences is bogus.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/frames/frame_reader.h"
#include "trainer/sets/star_cuts.h"

namespace rbserve {

struct QuickBuildOptions {
  std::vector<std::string> science;
  std::vector<std::string> difference;
  std::string out;
  bool overwrite = false;
  FrameOptions frames;
  double brightest_magnitude = kBrightestMagnitude;
  int stamp_size = 29;
  size_t max_per_class = 400'000;
  uint64_t seed = 1;
  int threads = 1;
};

struct QuickBuildReport {
  struct Class {
    size_t frames = 0;     // Those that were used.
    size_t available = 0;  // Before balancing.
  };

  Class real;
  Class bogus;
  CutCounts cuts;
  size_t per_class = 0;
  size_t frames_left_out = 0;
};

// Reads each frame twice, to find its sources and then to cut the chosen ones, so that memory holds
// one frame a thread. A frame that is no use is named on standard error and left out.
absl::StatusOr<QuickBuildReport> QuickBuild(const QuickBuildOptions& options);

}  // namespace rbserve
