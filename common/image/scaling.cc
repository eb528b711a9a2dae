#include "common/image/scaling.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "common/base/statistics.h"
#include "common/base/status.h"
#include "common/base/vectorised.h"
#include "common/image/asinh.h"
#include "common/image/missing.h"

namespace rbserve {
namespace {

// In double, because the squares of values near 1e30 or 1e-25 do not fit a float.
void ScaleSignedLog(const Image& crop, int side, absl::Span<float> out) {
  const std::vector<float>& pixels = crop.pixels();
  const double median = Median(PresentPixels(crop));
  const auto excess = [&](float pixel) { return std::isnan(pixel) ? 0 : pixel - median; };
  double sum = 0;
  double squares = 0;
  for (const float pixel : pixels) {
    sum += excess(pixel);
    squares += excess(pixel) * excess(pixel);
  }
  const double mean = sum / pixels.size();
  const double sigma = std::sqrt(squares / pixels.size() - mean * mean);
  const int margin = (crop.width() - side) / 2;
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      const float deviation = excess(crop(margin + x, margin + y)) / sigma;
      out[y * side + x] = std::copysign(std::log10(1 + std::abs(deviation)), deviation);
    }
  }
}

void CopyMiddle(const Image& crop, int side, absl::Span<float> out) {
  if (crop.width() == side && crop.height() == side)
    return void(std::ranges::copy(crop.pixels(), out.begin()));
  std::ranges::copy(Crop(crop, Middle(crop), side).pixels(), out.begin());
}

void ScaleAsinh(const Image& crop, int side, absl::Span<float> out) {
  const auto [level, sigma] = SkyOf(crop);
  if (sigma == 0) return void(std::ranges::fill(out, 0));
  CopyMiddle(crop, side, out);
  AsinhInPlace(out, level, sigma);
}

void Divide(const Image& crop, double divisor, int side, absl::Span<float> out) {
  CopyMiddle(crop, side, out);
  for (float& pixel : out) pixel = ZeroIfMissing(pixel) / divisor;
}

double Norm(const Image& crop) {
  // Side by side, in an order that no processor changes.
  std::array<double, 16> sums{};
  const std::vector<float>& pixels = crop.pixels();
  const auto square = [&](size_t i) { return std::pow(double{ZeroIfMissing(pixels[i])}, 2); };
  size_t done = 0;
  for (; done + sums.size() <= pixels.size(); done += sums.size()) {
    for (size_t i = 0; i < sums.size(); ++i) sums[i] += square(done + i);
  }
  for (; done < pixels.size(); ++done) sums[0] += square(done);
  return std::sqrt(std::accumulate(sums.begin(), sums.end(), 0.0));
}

void ScaleL2(const Image& crop, int side, absl::Span<float> out) {
  Divide(crop, Norm(crop), side, out);
}

void ScaleOver255(const Image& crop, int side, absl::Span<float> out) {
  Divide(crop, 255, side, out);
}

Image WithMedianForMissing(Image crop) {
  const float median = Median(PresentPixels(crop));
  std::ranges::replace_if(crop.pixels(), [](float pixel) { return std::isnan(pixel); }, median);
  return crop;
}

void ScaleStandard(const Image& crop, int side, absl::Span<float> out) {
  const Image filled = WithMedianForMissing(crop);
  const double mean = Sum(filled) / filled.pixels().size();
  double squares = 0;
  for (const float pixel : filled.pixels()) squares += (pixel - mean) * (pixel - mean);
  const double sigma = std::sqrt(squares / filled.pixels().size());
  CopyMiddle(filled, side, out);
  for (float& pixel : out) pixel = (pixel - mean) / sigma;
}

void ScaleMinMax(const Image& crop, int side, absl::Span<float> out) {
  const Image filled = WithMedianForMissing(crop);
  const auto [lowest, highest] = std::ranges::minmax(filled.pixels());
  CopyMiddle(filled, side, out);
  for (float& pixel : out) pixel = (double{pixel} - lowest) / (double{highest} - lowest);
}

RB_VECTORISED void ScaleBraai(const Image& stamp, int side, absl::Span<float> out) {
  constexpr float kPadding = 1e-9F;
  // braai's own norm is a float32, which such a pixel overflows, so that it gets a plane of zeros.
  int overflows = 0;
  for (const float pixel : stamp.pixels()) overflows |= IsLargestFloat(pixel);
  const double inverse = overflows ? 0 : 1 / Norm(stamp);
  const auto scaled = [inverse](float pixel) -> float { return ZeroIfMissing(pixel) * inverse; };
  if (stamp.width() == side && stamp.height() == side) {
    std::ranges::transform(stamp.pixels(), out.begin(), scaled);
    return;
  }
  std::ranges::fill(out, kPadding);
  for (int y = 0; y < std::min(stamp.height(), side); ++y) {
    std::transform(stamp.Row(y), stamp.Row(y) + std::min(stamp.width(), side), &out[y * side],
                   scaled);
  }
}

struct ScalingRule {
  std::string_view name;
  void (*apply)(const Image& crop, int side, absl::Span<float> out);
};

// In the order of `Scaling`. Manifests store the names.
constexpr std::array kScalings = {
    ScalingRule{"signed-log", ScaleSignedLog},
    ScalingRule{"asinh", ScaleAsinh},
    ScalingRule{"asinh-masked", ScaleAsinh},
    ScalingRule{"none", CopyMiddle},
    ScalingRule{"l2", ScaleL2},
    ScalingRule{"standard", ScaleStandard},
    ScalingRule{"min-max", ScaleMinMax},
    ScalingRule{"over-255", ScaleOver255},
    ScalingRule{"braai", ScaleBraai},
};

}  // namespace

Sky SkyOf(const Image& stamp) {
  std::vector<float> present = PresentPixels(stamp);
  if (present.empty()) return {};
  Sky sky{.level = Median(present)};
  sky.sigma = RobustSigma(std::move(present), sky.level);
  if (sky.sigma > 0) return sky;
  present = PresentPixels(stamp);
  constexpr double kSigmaOverMeanDeviation = 1.2533;
  for (const float pixel : present) {
    sky.sigma += kSigmaOverMeanDeviation * std::abs(pixel - sky.level) / present.size();
  }
  return sky;
}

std::string_view ScalingName(Scaling scaling) { return kScalings[static_cast<int>(scaling)].name; }

absl::StatusOr<Scaling> ParseScaling(std::string_view name) {
  const auto rule = std::ranges::find(kScalings, name, &ScalingRule::name);
  if (rule == kScalings.end()) return Invalid("this release knows no scaling \"", name, "\"");
  return static_cast<Scaling>(rule - kScalings.begin());
}

std::vector<std::string> PlainScalingNames() {
  std::vector<std::string> names(kScalings.size());
  std::ranges::transform(kScalings, names.begin(), &ScalingRule::name);
  std::erase(names, ScalingName(Scaling::kAsinhMasked));
  return names;
}

void Scale(const Image& crop, Scaling scaling, int side, absl::Span<float> out) {
  kScalings[static_cast<int>(scaling)].apply(crop, side, out);
}

}  // namespace rbserve
