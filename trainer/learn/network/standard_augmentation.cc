#include "trainer/learn/network/standard_augmentation.h"

#include <algorithm>
#include <climits>

#include "trainer/learn/augmentation.h"
#include "trainer/learn/network/synthetic_features.h"

namespace rbserve {
namespace {

// Marks where `lost` holds, with x and y counted from the middle, which is always kept. A masked
// pixel is missing in the difference, and in either image or both.
template <typename Lost>
void Lose(TrainingStamp& stamp, Random& random, Lost lost) {
  const size_t spared = Pick(random, 4);
  for (size_t i = 0; i < stamp.planes.size(); ++i) {
    if (i == spared && kAllPlanes[i] != Plane::kDifference) continue;
    Image& plane = stamp.planes[i];
    const int middle = plane.width() / 2;
    for (int y = 0; y < plane.height(); ++y) {
      for (int x = 0; x < plane.width(); ++x) {
        if ((x != middle || y != middle) && lost(x - middle, y - middle)) plane(x, y) = kMissing;
      }
    }
  }
}

void LosePixels(TrainingStamp& stamp, Random& random) {
  const int u = Uniform(random, -14, 14);
  const int v = Uniform(random, -14, 14);
  const size_t kind = Pick(random, 3);
  if (kind == 0) Lose(stamp, random, [&](int x, int) { return x == u; });
  if (kind == 1) {
    const int radius = Uniform(random, 0, std::clamp(std::hypot(u, v) - 1, 0.5, 7.0));
    Lose(stamp, random,
         [&](int x, int y) { return (x - u) * (x - u) + (y - v) * (y - v) <= radius * radius; });
  }
  if (kind == 2) {
    Image draws(31, 31);
    for (float& draw : draws.pixels()) draw = Uniform(random, 0, 1);
    Lose(stamp, random, [&](int x, int y) { return draws.OrMissing(x + 15, y + 15) < 0.02; });
  }
}

// Whatever is hidden may be the other half of a dipole, so bogus stamps lose more.
void LoseMore(TrainingStamp& stamp, Random& random) {
  if (Chance(random, stamp.real ? 0.08 : 0.2)) {
    const int first = Uniform(random, 1, stamp.real || Chance(random, 0.4) ? 14 : 4);
    const int last = Chance(random, 0.5) ? first + Pick(random, 4) : INT_MAX;
    Lose(stamp, random, [&](int x, int) { return x >= first && x <= last; });
  }
  if (Chance(random, 0.04)) {
    const int reach = Uniform(random, 5, 14);  // Of a stamp that is smaller than the model's.
    Lose(stamp, random, [&](int x, int y) { return std::max(std::abs(x), std::abs(y)) > reach; });
  }
  const double draw = Uniform(random, 0, 1);
  if (draw < 0.18) stamp[Plane::kReference] = {};
  if (draw > 0.07 && draw < 0.19) stamp[Plane::kScience] = {};
}

}  // namespace

void Augment(const StandardAugmentation& options, TrainingStamp& stamp, const TrainingStamp& other,
             Random& random) {
  const auto chance = [&](double share) { return Chance(random, share); };
  if (!stamp[Plane::kDifference].empty()) {
    if (stamp.real && chance(options.spoiled)) Misregister(stamp, random);
    if (stamp.real && chance(options.spoiled)) Trail(stamp, random);
    if (stamp.real && chance(options.rescaled)) Rescale(stamp, random);
  }
  if (chance(options.neighbours)) AddNeighbour(stamp, other, random);
  if (chance(options.galaxies)) AddGalaxy(stamp, random);
  if (options.fading && chance(0.15)) std::swap(stamp[Plane::kScience], stamp[Plane::kReference]);
  if (chance(options.noisier)) {
    for (Image& plane : stamp.planes) AddNoise(plane, Uniform(random, 0, 0.7), random);
  }

  // Pipelines differ by a pixel on where a source's centre is.
  if (options.shifted == 1 || chance(options.shifted)) {
    const int left = static_cast<int>(Pick(random, 3)) - 1;
    const int bottom = static_cast<int>(Pick(random, 3)) - 1;
    for (Image& plane : stamp.planes) plane = Patch(plane, left, bottom, plane.width());
  }

  if (chance(0.15)) {
    const int edge = Uniform(random, 1, 14);
    Lose(stamp, random, [&](int x, int) { return x > edge; });
    if (chance(0.2)) Lose(stamp, random, [&](int, int y) { return y > 14 - edge; });
  }
  if (chance(0.15)) LosePixels(stamp, random);
  if (options.masked) LoseMore(stamp, random);
  const int orientation = Pick(random, kOrientations);
  for (Image& plane : stamp.planes) plane = Orient(plane, orientation);
}

}  // namespace rbserve
