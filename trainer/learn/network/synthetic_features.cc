#include "trainer/learn/network/synthetic_features.h"

#include <algorithm>

namespace rbserve {
namespace {

constexpr int kCoreReach = 9;
constexpr float kFaintestPeak = 4;

// The pixels near the middle, fading to nothing from a radius of about 6.
Image Core(const Image& plane) {
  static const Image kTaper = [] {
    Image taper(2 * kCoreReach + 1, 2 * kCoreReach + 1);
    for (int y = -kCoreReach; y <= kCoreReach; ++y) {
      for (int x = -kCoreReach; x <= kCoreReach; ++x) {
        taper(kCoreReach + x, kCoreReach + y) = std::exp(-std::pow((x * x + y * y) / 36.0, 2));
      }
    }
    return taper;
  }();
  Image core = Crop(plane, Middle(plane), kTaper.width());
  for (size_t i = 0; i < core.pixels().size(); ++i) {
    float& pixel = core.pixels()[i];
    pixel = std::isnan(pixel) ? 0 : pixel * kTaper.pixels()[i];
  }
  return core;
}

// The source's own light, with little of the noise.
Image SourceOf(const TrainingStamp& stamp) {
  Image above = stamp[Plane::kDifference];
  for (float& pixel : above.pixels()) pixel = std::max(pixel - 1, 0.0F);
  return Core(above);
}

float Peak(const Image& image) { return std::ranges::max(image.pixels()); }

// Adds `light` with its middle at `distance` from the plane's.
void Paste(const Image& light, float factor, double distance, double angle, Image& plane) {
  const int corner = plane.width() / 2 - light.width() / 2;
  const int left = corner + std::lround(distance * std::cos(angle));
  const int bottom = corner + std::lround(distance * std::sin(angle));
  for (int y = std::max(0, -bottom); y < std::min(light.height(), plane.height() - bottom); ++y) {
    for (int x = std::max(0, -left); x < std::min(light.width(), plane.width() - left); ++x) {
      plane(left + x, bottom + y) += factor * light(x, y);
    }
  }
}

void Brighten(TrainingStamp& stamp, const Image& light, float factor) {
  Paste(light, factor, 0, 0, stamp[Plane::kScience]);
  Paste(light, factor, 0, 0, stamp[Plane::kDifference]);
}

}  // namespace

void Misregister(TrainingStamp& stamp, Random& random) {
  const Image source = SourceOf(stamp);
  if (Peak(source) < kFaintestPeak) return;
  const double distance = Uniform(random, 2, 12);
  const double angle = AnyAngle(random);
  const float factor = Uniform(random, 0.8, 1.4);
  Paste(source, factor, distance, angle, stamp[Plane::kReference]);
  Paste(source, -factor, distance, angle, stamp[Plane::kDifference]);
  stamp.real = false;
}

void Trail(TrainingStamp& stamp, Random& random) {
  const Image source = SourceOf(stamp);
  if (Peak(source) < kFaintestPeak) return;
  const int side = stamp[Plane::kDifference].width();
  Image trail(side, side);
  const double angle = AnyAngle(random);
  const int first = Uniform(random, -20, -8);
  const int last = Uniform(random, 8, 20);
  for (int step = first; step <= last; ++step) Paste(source, 1, step, angle, trail);
  const float factor = Uniform(random, 0.3, 1) * Peak(source) / Peak(trail);
  const Image replaced = Crop(source, Middle(source), side);
  for (size_t i = 0; i < trail.pixels().size(); ++i) {
    const float old = std::isnan(replaced.pixels()[i]) ? 0 : replaced.pixels()[i];
    // Some of the source stays, or its place would be a hole with no noise.
    trail.pixels()[i] = std::max(factor * trail.pixels()[i] - old, -0.7F * old);
  }
  Brighten(stamp, trail, 1);
  stamp.real = false;
}

void Rescale(TrainingStamp& stamp, Random& random) {
  Brighten(stamp, SourceOf(stamp), LogUniform(random, 0.45, 2) - 1);
}

void AddNeighbour(TrainingStamp& stamp, const TrainingStamp& other, Random& random) {
  const double distance = Uniform(random, 9, 16);
  const double angle = AnyAngle(random);
  for (const Plane plane : kAllPlanes) Paste(Core(other[plane]), 1, distance, angle, stamp[plane]);
}

void AddGalaxy(TrainingStamp& stamp, Random& random) {
  const int side = std::max(stamp[Plane::kScience].width(), stamp[Plane::kReference].width());
  const double radius = LogUniform(random, 2, 15);
  const Position centre{(side - 1) / 2.0 + Normal(random, 0.7 * radius),
                        (side - 1) / 2.0 + Normal(random, 0.7 * radius)};
  const double angle = AnyAngle(random);
  const double cosine = std::cos(angle);
  const double sine = std::sin(angle);
  const double roundness = Uniform(random, 0.3, 1);
  Image disc(side, side);
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      const double along = (x - centre.x) * cosine + (y - centre.y) * sine;
      const double across = ((y - centre.y) * cosine - (x - centre.x) * sine) / roundness;
      // Exponential, with the cusp that seeing would blur rounded off.
      disc(x, y) = std::exp(-std::sqrt(along * along + across * across + 2) / radius);
    }
  }
  const float peak = LogUniform(random, 3, 40);
  Paste(disc, peak, 0, 0, stamp[Plane::kScience]);
  Paste(disc, peak, 0, 0, stamp[Plane::kReference]);
}

}  // namespace rbserve
