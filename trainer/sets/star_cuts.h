// The quick-build paper's section 3.1: which science detections stand in for real transients.
#pragma once

#include <vector>

#include "common/frames/frame_reader.h"

namespace rbserve {

// How many detections each cut removed, in the order that the cuts are made.
struct CutCounts {
  CutCounts& operator+=(const CutCounts& other);

  size_t detected = 0;
  size_t flagged = 0;
  size_t fwhm_outliers = 0;
  size_t not_point_like = 0;
  size_t too_small = 0;
  size_t too_bright = 0;
};

inline constexpr double kBrightestMagnitude = 12;

// `sources` are of `science`. Without a zero point, too bright means a peak above 80% of
// saturation.
std::vector<Source> SelectStars(std::vector<Source> sources, const DetectedFrame& science,
                                int least_area, double brightest_magnitude, CutCounts& counts);

}  // namespace rbserve
