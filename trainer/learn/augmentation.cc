#include "trainer/learn/augmentation.h"

#include "common/image/input.h"

namespace rbserve {
namespace {

// By the nearest pixel. Interpolation would smooth the noise, and make a hot pixel like a star.
Image Rotated(const Image& plane, double angle) {
  const int middle = plane.width() / 2;
  const double cosine = std::cos(angle);
  const double sine = std::sin(angle);
  Image rotated(plane.width(), plane.height());
  for (int y = 0; y < plane.height(); ++y) {
    for (int x = 0; x < plane.width(); ++x) {
      rotated(x, y) =
          plane.OrMissing(middle + std::lround((x - middle) * cosine + (y - middle) * sine),
                          middle + std::lround((y - middle) * cosine - (x - middle) * sine));
    }
  }
  return rotated;
}

}  // namespace

void AddNoise(Image& plane, double sigma, Random& random) {
  std::normal_distribution<float> normal;
  for (float& pixel : plane.pixels()) pixel += sigma * normal(random);
}

void Perturb(Augmentation augmentation, absl::Span<Image> planes, Random& random) {
  const double angle = AnyAngle(random);
  for (Image& plane : planes) {
    if (augmentation == Augmentation::kNoise) AddNoise(plane, SkyOf(plane).sigma, random);
    if (augmentation == Augmentation::kRotation) plane = Rotated(plane, angle);
    if (augmentation == Augmentation::kHflip) plane = Orient(plane, 1);
    if (augmentation == Augmentation::kVflip) plane = Orient(plane, 2);
  }
}

}  // namespace rbserve
