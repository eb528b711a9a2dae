#include "common/sky/noise.h"

#include <algorithm>
#include <array>
#include <vector>

#include "common/base/statistics.h"
#include "common/image/missing.h"
#include "common/sky/detect.h"

namespace rbserve {
namespace {

// The median. Some hundreds of rows tell it to a thousandth of the noise.
double SkyLevel(const Image& image) {
  std::vector<float> pixels;
  for (int y = 0; y < image.height(); y += 1 + image.height() / 1024) {
    pixels.insert(pixels.end(), image.Row(y), image.Row(y) + image.width());
  }
  EraseMissing(pixels);
  return Median(pixels.empty() ? PresentPixels(image) : std::move(pixels));
}

}  // namespace

double PixelNoise(const Image& signal) {
  std::vector<float> steps;
  for (int y = 0; y < signal.height(); y += 1 + signal.height() / 256) {
    for (int x = 2; x < signal.width(); ++x) {
      const float step = signal(x, y) - signal(x - 2, y);
      if (!std::isnan(step)) steps.push_back(step);
    }
  }
  // Noise that was smoothed on purpose, or that is under one count, shows little at this distance.
  return steps.empty() ? 1 : std::max(RobustSigma(steps, 0) / std::sqrt(2), 0.1);
}

std::optional<double> NoiseCorrelation(const Image& one, const Image& other) {
  // Leaves out stars and hot pixels, which every exposure shares.
  constexpr float kHighest = 3;
  double count = 0;
  double cross = 0;
  double one_squared = 0;
  double other_squared = 0;
  // Steps between pixels two apart, so that gradients and nebulae do not count.
  for (int y = 0; y < one.height(); y += 1 + one.height() / 512) {
    for (int x = 2; x < one.width(); ++x) {
      const std::array values = {one(x, y), one(x - 2, y), other(x, y), other(x - 2, y)};
      if (!std::ranges::all_of(values, [](float value) { return std::abs(value) < kHighest; })) {
        continue;
      }
      const double one_step = values[0] - values[1];
      const double other_step = values[2] - values[3];
      ++count;
      cross += one_step * other_step;
      one_squared += one_step * one_step;
      other_squared += other_step * other_step;
    }
  }
  if (count < 2500 || one_squared * other_squared == 0) return std::nullopt;
  return cross / std::sqrt(one_squared * other_squared);
}

Noise MeasureNoise(const Image& image, const Detections& found) {
  Noise noise{.sky = SkyLevel(image), .sigma = PixelNoise(found.signal) * found.rms};
  const double electrons = noise.sky > 3 * noise.sigma ? noise.sky / noise.sigma : 30;
  noise.gain = found.gain.value_or(electrons / noise.sigma);
  return noise;
}

}  // namespace rbserve
