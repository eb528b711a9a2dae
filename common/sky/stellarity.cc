#include "common/sky/stellarity.h"

#include <algorithm>
#include <functional>

#include "common/base/statistics.h"
#include "common/sky/row_order.h"

namespace rbserve {
namespace {

// How far ln(concentration) may differ among stars, because the PSF varies over a frame.
// It is what a change of 15% in width gives.
constexpr double kTolerance = 0.09;

struct Concentration {
  double log_ratio = 0;
  double variance = HUGE_VAL;
};

// The flux under a narrow Gaussian window over that under one twice as wide.
Concentration MeasureConcentration(const Image& signal, Position centre, double star_fwhm) {
  const double wide_sigma = 0.6 * std::max(star_fwhm, 2.0);
  const int reach = std::ceil(3 * wide_sigma);
  double narrow = 0;
  double wide = 0;
  double narrow2 = 0;
  double wide2 = 0;
  double cross = 0;
  // A Gaussian is the product of one along each axis.
  const auto window = [&](int pixel, double at) {
    return std::exp(-std::pow(pixel + 1 - at, 2) / (2 * wide_sigma * wide_sigma));
  };
  const int left = std::max(NearestIndex(centre.x) - reach, 0);
  std::vector<double> across(std::min(NearestIndex(centre.x) + reach + 1, signal.width()) - left);
  for (size_t i = 0; i < across.size(); ++i) across[i] = window(left + i, centre.x);
  const int top = std::min(NearestIndex(centre.y) + reach, signal.height() - 1);
  for (int y = std::max(NearestIndex(centre.y) - reach, 0); y <= top; ++y) {
    const double up = window(y, centre.y);
    const float* row = signal.Row(y) + left;
    for (size_t i = 0; i < across.size(); ++i) {
      if (std::isnan(row[i])) continue;
      const double w = up * across[i];
      const double n = (w * w) * (w * w);
      narrow += n * row[i];
      wide += w * row[i];
      narrow2 += n * n;
      wide2 += w * w;
      cross += n * w;
    }
  }
  if (narrow <= 0 || wide <= 0) return {};
  return {std::log(narrow / wide),
          narrow2 / (narrow * narrow) + wide2 / (wide * wide) - 2 * cross / (narrow * wide)};
}

// The best sources to learn the stars' shape from, with looser demands where there are few.
std::vector<size_t> LikelyStars(const std::vector<Source>& sources, std::vector<size_t> stars) {
  const auto narrow_to = [&](auto wanted) {
    const auto keeps = [&](size_t i) { return wanted(sources[i]); };
    if (std::ranges::count_if(stars, keeps) >= 5) std::erase_if(stars, std::not_fn(keeps));
  };
  narrow_to([](const Source& source) { return source.IsThick(); });
  narrow_to([](const Source& source) { return (source.flags & (kSaturated | kTruncated)) == 0; });
  narrow_to([](const Source& source) { return source.snr() > 10; });
  narrow_to([](const Source& source) { return source.snr() > 30; });
  narrow_to([](const Source& source) { return source.flags == 0; });
  return stars;
}

// The centre of the lowest clump, about `width` wide, that is too full to be chance. Galaxies may
// outnumber the stars, but nothing that came through the optics is smaller than a star.
double LowestClump(std::vector<float> sizes, double width) {
  std::ranges::sort(sizes);
  const auto within = [&](float from, double reach) {
    return std::ranges::subrange(std::ranges::lower_bound(sizes, from),
                                 std::ranges::upper_bound(sizes, from + reach));
  };
  double fullest = 0;
  for (const float size : sizes) fullest = std::max<double>(fullest, within(size, width).size());
  const double enough = std::max(0.2 * fullest, std::min(fullest, 4.0));
  const float first = *std::ranges::find_if(
      sizes, [&](float size) { return within(size, width).size() >= enough; });
  const auto clump = within(first, 2 * width);
  return Mode({clump.begin(), clump.end()});
}

}  // namespace

float MeasureStellarity(const Image& signal, std::vector<Source>& sources) {
  if (sources.empty()) return 0;
  const std::vector<size_t> order =
      InRowOrder(sources, [](const Source& source) { return source.position.y; });
  const std::vector<size_t> stars = LikelyStars(sources, order);
  std::vector<float> values(stars.size());
  std::ranges::transform(stars, values.begin(),
                         [&](size_t i) { return std::log(std::max(sources[i].fwhm, 0.5F)); });
  const double fwhm = std::exp(LowestClump(values, 0.1));
  std::vector<Concentration> measured(sources.size());
  for (const size_t i : order) {
    // The cap bounds the work on a frame that holds only huge blobs.
    measured[i] = MeasureConcentration(signal, sources[i].position, std::min(fwhm, 30.0));
  }
  std::ranges::transform(stars, values.begin(), [&](size_t i) { return -measured[i].log_ratio; });
  const double locus = -LowestClump(values, kTolerance / 2);

  for (size_t i = 0; i < sources.size(); ++i) {
    const auto [log_ratio, variance] = measured[i];
    if (std::isinf(variance)) continue;
    // 0.5 at the tolerance and twice the noise, added in quadrature.
    sources[i].stellarity =
        std::exp2(-std::pow(log_ratio - locus, 2) / (kTolerance * kTolerance + 4 * variance));
  }
  return fwhm;
}

}  // namespace rbserve
