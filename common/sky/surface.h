#pragma once

#include <span>
#include <vector>

#include "common/image/image.h"

namespace rbserve {

// A natural bicubic spline through a mesh, whose nodes lie at the centres of equal parts of a
// frame. OpenCV's resize would go flat in the outer half cells, and leave a gradient there to
// detect.
class Surface {
 public:
  Surface(const Image& mesh, int width, int height);

  float operator()(int x, int y) const;
  // `row` has the frame's width.
  void SubtractFrom(std::span<float> row, int y) const;

 private:
  // For each row of the mesh: the spline along it, and a sixth of the second derivative across it.
  Image values_;
  Image bends_;
  int height_;
};

}  // namespace rbserve
