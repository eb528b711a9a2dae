#include "common/sky/resample.h"

#include <numbers>
#include <numeric>

namespace rbserve {
namespace {

constexpr int kTaps = 6;
constexpr int kSteps = 1024;
using Weights = std::array<float, kTaps>;

// Lanczos weights alone move a smooth image by up to 0.02 pixel, so they are corrected to keep a
// constant and a slope.
std::vector<Weights> MakeWeights() {
  const auto sinc = [](double x) {
    return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
  };
  std::vector<Weights> table(kSteps + 1);
  for (int step = 0; step <= kSteps; ++step) {
    Weights& weights = table[step];
    const auto offset = [&](int tap) { return tap - 2 - 1.0 * step / kSteps; };
    for (int tap = 0; tap < kTaps; ++tap) weights[tap] = sinc(offset(tap)) * sinc(offset(tap) / 3);
    const float sum = std::accumulate(weights.begin(), weights.end(), 0.0F);
    double shift = 0;
    for (int tap = 0; tap < kTaps; ++tap) {
      weights[tap] /= sum;
      shift += weights[tap] * offset(tap);
    }
    // A binomial derivative, which adds little at high frequencies.
    constexpr std::array<double, kTaps> kSlope = {-1, -3, -2, 2, 3, 1};
    for (int tap = 0; tap < kTaps; ++tap) weights[tap] -= shift * kSlope[tap] / 16;
  }
  return table;
}

// The pixel at or before a FITS coordinate, and how far past it that lies.
struct Place {
  Place(double coordinate, int length) {
    const double at = std::clamp(coordinate - 1, 0.0, length - 1.0);
    index = static_cast<int>(at);
    fraction = at - index;
  }
  const Weights& weights() const {
    static const std::vector<Weights> kTable = MakeWeights();
    return kTable[static_cast<int>(fraction * 2 * kSteps + 1) / 2];
  }

  int index;
  float fraction;
};

float Bilinear(const Image& image, Position at) {
  const Place x(at.x, image.width());
  const Place y(at.y, image.height());
  const auto along = [&](int row) {
    const float left = image(x.index, row);
    return left + x.fraction * (image(std::min(x.index + 1, image.width() - 1), row) - left);
  };
  const float below = along(y.index);
  return below + y.fraction * (along(std::min(y.index + 1, image.height() - 1)) - below);
}

}  // namespace

float Interpolate(const Image& image, Position at) {
  const Place x(at.x, image.width());
  const Place y(at.y, image.height());
  const Weights& across = x.weights();
  const Weights& up = y.weights();
  std::array<int, kTaps> columns;
  for (int i = 0; i < kTaps; ++i) columns[i] = std::clamp(x.index + i - 2, 0, image.width() - 1);
  float sum = 0;
  for (int j = 0; j < kTaps; ++j) {
    const int row = std::clamp(y.index + j - 2, 0, image.height() - 1);
    float line = 0;
    for (int i = 0; i < kTaps; ++i) line += across[i] * image(columns[i], row);
    sum += up[j] * line;
  }
  return sum;
}

MaskedImage Resample(const MaskedImage& source, const Transform& to_source, int width, int height,
                     int margin) {
  MaskedImage out;
  out.pixels = out.badness = Image(width + 2 * margin, height + 2 * margin);
  const Box covered{{0.75, 0.75}, {source.pixels.width() + 0.25, source.pixels.height() + 0.25}};
  for (int y = 0; y < out.pixels.height(); ++y) {
    for (int x = 0; x < out.pixels.width(); ++x) {
      const Position at = to_source({x + 1.0 - margin, y + 1.0 - margin});
      out.pixels(x, y) = Interpolate(source.pixels, at);
      out.badness(x, y) = covered.Contains(at) ? Bilinear(source.badness, at) : kInterpolated;
    }
  }
  return out;
}

}  // namespace rbserve
