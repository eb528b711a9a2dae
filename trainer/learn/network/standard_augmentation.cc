#include "trainer/learn/network/standard_augmentation.h"

#include <algorithm>

#include "trainer/learn/augmentation.h"
#include "trainer/learn/network/synthetic_features.h"

namespace rbserve {
namespace {

// Marks where `lost` holds, with x and y counted from the middle, which is always kept. A masked
// pixel is missing in the difference, and in either image or both.
template <typename Lost>
void Lose(Sample& sample, Random& random, Lost lost) {
  const size_t spared = Pick(random, 4);
  for (size_t i = 0; i < sample.planes.size(); ++i) {
    if (i == spared && kAllPlanes[i] != Plane::kDifference) continue;
    Image& plane = sample.planes[i];
    const int middle = plane.width() / 2;
    for (int y = 0; y < plane.height(); ++y) {
      for (int x = 0; x < plane.width(); ++x) {
        if ((x != middle || y != middle) && lost(x - middle, y - middle)) plane(x, y) = kMissing;
      }
    }
  }
}

void LosePixels(Sample& sample, Random& random) {
  const int u = Uniform(random, -14, 14);
  const int v = Uniform(random, -14, 14);
  const size_t kind = Pick(random, 3);
  if (kind == 0) Lose(sample, random, [&](int x, int) { return x == u; });
  if (kind == 1) {
    const int radius = Uniform(random, 0, std::clamp(std::hypot(u, v) - 1, 0.5, 7.0));
    Lose(sample, random,
         [&](int x, int y) { return (x - u) * (x - u) + (y - v) * (y - v) <= radius * radius; });
  }
  if (kind == 2) {
    Image draws(31, 31);
    for (float& draw : draws.pixels()) draw = Uniform(random, 0, 1);
    Lose(sample, random, [&](int x, int y) { return draws.OrMissing(x + 15, y + 15) < 0.02; });
  }
}

}  // namespace

void AugmentAsStandard(Sample& sample, const Sample& other, bool fading, Random& random) {
  const auto chance = [&](double share) { return Uniform(random, 0, 1) < share; };
  if (!sample[Plane::kDifference].empty()) {
    if (sample.real && chance(0.1)) Misregister(sample, random);
    if (sample.real && chance(0.1)) Trail(sample, random);
    if (sample.real && chance(0.5)) Rescale(sample, random);
  }
  if (chance(0.4)) AddNeighbour(sample, other, random);
  if (chance(0.25)) AddGalaxy(sample, random);
  if (fading && chance(0.15)) std::swap(sample[Plane::kScience], sample[Plane::kReference]);
  if (chance(0.2)) {
    for (Image& plane : sample.planes) AddNoise(plane, Uniform(random, 0, 0.7), random);
  }

  // Pipelines differ by a pixel on where a source's centre is.
  const int left = static_cast<int>(Pick(random, 3)) - 1;
  const int bottom = static_cast<int>(Pick(random, 3)) - 1;
  for (Image& plane : sample.planes) plane = Patch(plane, left, bottom, plane.width());

  if (chance(0.15)) {
    const int edge = Uniform(random, 1, 14);
    Lose(sample, random, [&](int x, int) { return x > edge; });
    if (chance(0.2)) Lose(sample, random, [&](int, int y) { return y > 14 - edge; });
  }
  if (chance(0.15)) LosePixels(sample, random);
  const int orientation = Pick(random, kOrientations);
  for (Image& plane : sample.planes) plane = Orient(plane, orientation);
}

}  // namespace rbserve
