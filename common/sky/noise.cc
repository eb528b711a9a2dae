#include "common/sky/noise.h"

#include <algorithm>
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

Noise MeasureNoise(const Image& image, const Detections& found) {
  Noise noise{.sky = SkyLevel(image), .sigma = PixelNoise(found.signal) * found.rms};
  const double electrons = noise.sky > 3 * noise.sigma ? noise.sky / noise.sigma : 30;
  noise.gain = found.gain.value_or(electrons / noise.sigma);
  return noise;
}

}  // namespace rbserve
