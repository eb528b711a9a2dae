#include "common/sky/footprint.h"

namespace rbserve {

Ellipse Ellipse::Of(const std::vector<Pixel>& pixels) {
  Ellipse e;
  for (const Pixel& pixel : pixels) {
    e.flux += pixel.value;
    e.x += double{pixel.value} * pixel.x;
    e.y += double{pixel.value} * pixel.y;
  }
  e.x /= e.flux;
  e.y /= e.flux;
  for (const Pixel& pixel : pixels) {
    const double weight = pixel.value / e.flux;
    e.xx += weight * (pixel.x - e.x) * (pixel.x - e.x);
    e.yy += weight * (pixel.y - e.y) * (pixel.y - e.y);
    e.xy += weight * (pixel.x - e.x) * (pixel.y - e.y);
  }
  // Pixels in a line have no width, so give them that of one pixel.
  constexpr double kPixelVariance = 1.0 / 12;
  if (e.xx * e.yy - e.xy * e.xy < kPixelVariance * kPixelVariance) {
    e.xx += kPixelVariance;
    e.yy += kPixelVariance;
  }
  return e;
}

double Ellipse::SemiMajor() const {
  return std::sqrt((xx + yy) / 2 + std::hypot((xx - yy) / 2, xy));
}

}  // namespace rbserve
