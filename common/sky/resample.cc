#include "common/sky/resample.h"

#include <numbers>
#include <numeric>

#include "common/base/parallel.h"
#include "hwy/highway.h"

namespace rbserve {
namespace {

constexpr int kTaps = 6;
constexpr int kSteps = 1024;
using Weights = std::array<float, 8>;  // Two vectors of four, so the last two are 0.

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

const std::vector<Weights>& WeightTable() {
  static const std::vector<Weights> kTable = MakeWeights();
  return kTable;
}

int NearestStep(double fraction) { return static_cast<int>(fraction * 2 * kSteps + 1) / 2; }

// The pixel at or before a FITS coordinate, and how far past it that lies.
struct Place {
  Place(double coordinate, int length) {
    const double at = std::clamp(coordinate - 1, 0.0, length - 1.0);
    index = static_cast<int>(at);
    fraction = at - index;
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
  const Weights& across = WeightTable()[NearestStep(x.fraction)];
  const Weights& up = WeightTable()[NearestStep(y.fraction)];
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

void InterpolateRow(const Image& image, std::span<const Position> row, float* out) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::FixedTag<float, 4> d;  // Which every processor has.
  const Weights* table = WeightTable().data();
  const int width = image.width();
  const int height = image.height();
  for (const Position at : row) {
    if (!(at.x >= 3 && at.y >= 3 && at.x < width - 4 && at.y < height - 2)) {
      *out++ = Interpolate(image, at);
      continue;
    }
    const int x = at.x;
    const int y = at.y;
    const Weights& across = table[NearestStep(at.x - x)];
    const Weights& up = table[NearestStep(at.y - y)];
    const float* pixels = image.Row(y - 3) + x - 3;
    auto left = hn::Zero(d);
    auto right = hn::Zero(d);
    for (int j = 0; j < kTaps; ++j, pixels += width) {
      const auto weight = hn::Set(d, up[j]);
      left = hn::MulAdd(weight, hn::LoadU(d, pixels), left);
      right = hn::MulAdd(weight, hn::LoadU(d, pixels + 4), right);
    }
    *out++ = hn::ReduceSum(
        d, hn::MulAdd(left, hn::LoadU(d, &across[0]), hn::Mul(right, hn::LoadU(d, &across[4]))));
  }
}

MaskedImage Resample(const MaskedImage& source, const Transform& to_source, int width, int height,
                     int margin, int threads) {
  MaskedImage out{{width + 2 * margin, height + 2 * margin},
                  {width + 2 * margin, height + 2 * margin}};
  const Box covered{{0.75, 0.75}, {source.pixels.width() + 0.25, source.pixels.height() + 0.25}};
  // Most of a frame is far from any bad pixel, and a coarse map tells that.
  constexpr int kCell = 16;
  Image near_bad(source.badness.width() / kCell + 1, source.badness.height() / kCell + 1);
  for (int y = 0; y < source.badness.height(); ++y) {
    for (int x = 0; x < source.badness.width(); ++x) {
      if (source.badness(x, y) == 0) continue;
      for (const int i : {0, 1, 2, 3}) near_bad((x + i % 2) / kCell, (y + i / 2) / kCell) = 1;
    }
  }
  ParallelFor(out.pixels.height(), threads, [&](int y) {
    std::vector<Position> row(out.pixels.width());
    to_source.MapRow({1.0 - margin, y + 1.0 - margin}, row);
    InterpolateRow(source.pixels, row, &out.pixels(0, y));
    for (int x = 0; const Position at : row) {
      if (!covered.Contains(at)) {
        out.badness(x, y) = kInterpolated;
      } else if (near_bad(static_cast<int>(at.x) / kCell, static_cast<int>(at.y) / kCell) != 0) {
        out.badness(x, y) = Bilinear(source.badness, at);
      }
      ++x;
    }
  });
  return out;
}

}  // namespace rbserve
