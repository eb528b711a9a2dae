#include "trainer/simulate/detector.h"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <opencv2/imgproc.hpp>

namespace rbserve {
namespace {

double Sinc(double x) {
  return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
}

// Lanczos-3, which rings around a sharp defect, or a triangle, which smooths the noise.
std::vector<float> Taps(double shift, bool lanczos, Random& random) {
  const double width = Uniform(random, 1, 1.5);
  std::vector<float> taps;
  for (int i = -3; i <= 3; ++i) {
    const double x = i + shift;
    taps.push_back(lanczos ? Sinc(x) * Sinc(x / 3) * (std::abs(x) < 3)
                           : std::max(1 - std::abs(x) / width, 0.0));
  }
  const float sum = std::reduce(taps.begin(), taps.end());
  for (float& tap : taps) tap /= sum;
  return taps;
}

void AddMask(Image& image, Random& random) {
  const bool column = Chance(random, 0.4);
  const int width = column ? Uniform(random, 1, 4) : LogUniform(random, 1, 30);
  const int height = column ? Uniform(random, 20, 200) : LogUniform(random, 1, 30);
  const int left = Pick(random, image.width());
  const int bottom = Pick(random, image.height());
  for (int y = bottom; y < std::min(bottom + height, image.height()); ++y) {
    for (int x = left; x < std::min(left + width, image.width()); ++x) image(x, y) = kMissing;
  }
}

}  // namespace

Detector::Detector(const DetectorTraits& traits, double exposures, int size, Random& random)
    : traits_(traits), exposures_(exposures), deviates_(size, size) {
  std::normal_distribution<float> normal;
  for (float& deviate : deviates_.pixels()) deviate = normal(random);
  for (int i = 0; i < traits.masks * size * size; ++i) AddMask(deviates_, random);
  if (!traits.resampled) return;
  shift_ = {Uniform(random, -0.5, 0.5), Uniform(random, -0.5, 0.5)};
  const bool lanczos = Chance(random, 0.5);
  taps_x_ = Taps(shift_.x, lanczos, random);
  taps_y_ = Taps(shift_.y, lanczos, random);
}

Image Detector::Resampled(Image image) const {
  if (!traits_.resampled) return image;
  cv::Mat pixels(image.height(), image.width(), CV_32F, image.pixels().data());
  cv::sepFilter2D(pixels.clone(), pixels, CV_32F, taps_x_, taps_y_);
  return image;
}

// Half of a full pixel's excess runs up its column, and half runs down.
void Detector::Saturate(Image& image) const {
  const float full = traits_.saturation;
  const Image before = traits_.bleeds ? image : Image();
  for (float& pixel : image.pixels()) pixel = std::min(pixel, full);
  for (int x = 0; x < before.width(); ++x) {
    for (const bool up : {true, false}) {
      float charge = 0;
      for (int i = 0; i < image.height(); ++i) {
        const int y = up ? i : image.height() - 1 - i;
        const float taken = std::min(charge, full - image(x, y));
        image(x, y) += taken;
        charge += std::max(before(x, y) - full, 0.0F) / 2 - taken;
      }
    }
  }
}

Image Detector::Read(Image light) const {
  std::vector<float>& pixels = light.pixels();
  const std::vector<float>& deviates = deviates_.pixels();
  const float electrons = traits_.gain * exposures_;
  for (size_t i = 0; i < pixels.size(); ++i) {
    if (std::isnan(deviates[i])) continue;
    pixels[i] += deviates[i] * std::sqrt(std::abs(pixels[i]) / electrons);
  }
  Saturate(light);
  Image read = Resampled(std::move(light));
  for (size_t i = 0; i < deviates.size(); ++i) {
    if (std::isnan(deviates[i])) read.pixels()[i] = kMissing;
  }
  return read;
}

}  // namespace rbserve
