#include "tests/support/star_field.h"

#include <complex>
#include <numbers>

#include "tests/support/status.h"

namespace rbserve {

Position Pose::operator()(Position at) const {
  std::complex<double> offset((mirrored ? -1 : 1) * (at.x - from.x), at.y - from.y);
  offset *= std::polar(scale, degrees * std::numbers::pi / 180);
  offset *= 1 + distortion * std::min(std::norm(offset), 1e6) / std::pow(256, 3);
  return {to.x + offset.real(), to.y + offset.imag()};
}

std::vector<Star> RandomStars(int count, double side, uint64_t seed) {
  Random random = MakeRandom(seed, 99);
  std::vector<Star> stars(count);
  for (Star& star : stars) {
    star = {{Uniform(random, 0, side), Uniform(random, 0, side)},
            1500 * std::pow(Uniform(random, 0.03, 1), -1.5)};
  }
  return stars;
}

Image Photograph(const std::vector<Star>& stars, const Shot& shot) {
  Image image(shot.width, shot.height, shot.sky);
  for (const Star& star : stars) {
    const Position at = shot.pose(star.position);
    AddSource(image, at, star.flux * shot.transparency, shot.psf(at));
  }
  Random random = MakeRandom(shot.seed);
  AddNoise(image, 1, shot.exposures, random);
  return image;
}

Detections DetectStars(const Image& image, std::optional<double> saturation) {
  return Must(Detect(image, {.gain = 1, .saturation = saturation}));
}

double ApertureFlux(const Image& image, Position centre, double radius) {
  double flux = 0;
  for (int y = centre.y - radius - 2; y < centre.y + radius; ++y) {
    for (int x = centre.x - radius - 2; x < centre.x + radius; ++x) {
      if (Distance({x + 1.0, y + 1.0}, centre) <= radius) flux += image.OrMissing(x, y);
    }
  }
  return flux;
}

}  // namespace rbserve
