// One seeded patch of sky, seen in any number of frames.
#pragma once

#include <functional>
#include <vector>

#include "common/sky/detect.h"
#include "tests/support/render.h"

namespace rbserve {

struct Star {
  Position position;
  double flux = 0;
};

// Scaled and turned about `from`, which lands on `to`. A mirror reverses x first.
struct Pose {
  Position operator()(Position at) const;

  Position from;
  Position to;
  double degrees = 0;
  double scale = 1;
  bool mirrored = false;
  double distortion = 0;  // The pixels by which a star 256 from the middle moves outwards.
};

struct Shot {
  int width = 400;
  int height = 400;
  Pose pose;
  std::function<Profile(Position)> psf = Seeing(3);
  double transparency = 1;
  double sky = 400;
  double exposures = 1;  // At a gain of 1.
  uint64_t seed = 1;

  static std::function<Profile(Position)> Seeing(double fwhm) {
    return [fwhm](Position) { return Profile{.fwhm = fwhm}; };
  }
};

// Of 1,500 to 300,000 counts, over a square from 0 to `side`.
std::vector<Star> RandomStars(int count, double side, uint64_t seed = 1);

Image Photograph(const std::vector<Star>& stars, const Shot& shot);

Detections DetectStars(const Image& image, std::optional<double> saturation = HUGE_VAL);

// The sum of the pixels within `radius`.
double ApertureFlux(const Image& image, Position centre, double radius);

}  // namespace rbserve
