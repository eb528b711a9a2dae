// The pixels of a detection. Coordinates here are indices from 0, and values are in units of the
// background's noise.
#pragma once

#include <vector>

#include "common/image/image.h"

namespace rbserve {

struct Pixel {
  int x = 0;
  int y = 0;
  float value = 0;  // After the detection filter.
};

// The barycentre and second moments of some pixels.
struct Ellipse {
  static Ellipse Of(const std::vector<Pixel>& pixels);

  // The squared distance from the centre, in units of the ellipse's own sigma.
  double Distance2(double at_x, double at_y) const {
    const double dx = at_x - x;
    const double dy = at_y - y;
    return (yy * dx * dx + xx * dy * dy - 2 * xy * dx * dy) / (xx * yy - xy * xy);
  }
  double SemiMajor() const;
  double SemiMinor() const { return AxisProduct() / SemiMajor(); }
  // The product of the semi-axes.
  double AxisProduct() const { return std::sqrt(xx * yy - xy * xy); }

  double x = 0;
  double y = 0;
  double xx = 0;
  double yy = 0;
  double xy = 0;
  double flux = 0;
};

struct Footprint {
  std::vector<Pixel> pixels;
  Ellipse ellipse;
  bool blended = false;
  std::vector<Pixel> absorbed;  // From detections in its wings. They add to its area and no more.
};

}  // namespace rbserve
