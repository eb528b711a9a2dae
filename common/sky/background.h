#pragma once

#include "absl/status/statusor.h"
#include "common/image/image.h"
#include "common/sky/surface.h"

namespace rbserve {

struct Background {
  Surface level;
  float rms = 0;  // One figure for the frame: the median over the mesh.
};

// SExtractor's method (Bertin & Arnouts 1996): a clipped mode in cells of about 64 pixels, a 3×3
// median over the cells, and a bicubic spline through them. Fails on a blank or constant frame.
absl::StatusOr<Background> EstimateBackground(const Image& image);

}  // namespace rbserve
