#include "common/image/bayer.h"

#include <algorithm>
#include <array>

#include "common/base/statistics.h"
#include "common/image/sky_statistics.h"

namespace rbserve {
namespace {

float FindCeiling(const Image& raw) {
  float highest = -HUGE_VALF;
  for (const float pixel : raw.pixels()) highest = std::fmax(highest, pixel);
  return std::ranges::count(raw.pixels(), highest) >= 3 ? highest : HUGE_VALF;
}

}  // namespace

bool HasBayerPattern(const Image& image) {
  // Each kind of pixel less the mean of its 2×2 cell.
  std::array<std::vector<float>, 4> excesses;
  for (int y = 0; y + 1 < image.height(); y += 2 + 2 * (image.height() / 64)) {
    for (int x = 0; x + 1 < image.width(); x += 2) {
      const std::array cell = {image(x, y), image(x + 1, y), image(x, y + 1), image(x + 1, y + 1)};
      const float mean = (cell[0] + cell[1] + cell[2] + cell[3]) / 4;
      for (int i = 0; i < 4 && std::isfinite(mean); ++i) excesses[i].push_back(cell[i] - mean);
    }
  }
  if (excesses[0].size() < 500) return false;
  std::array<double, 4> levels{};
  std::ranges::transform(excesses, levels.begin(), Median);
  const auto [low, high] = std::ranges::minmax(levels);
  const double noise = SampleSky(image).noise;
  return noise > 0 && high - low > noise;
}

Image BayerLuminance(const Image& raw, std::optional<double> saturation) {
  const float ceiling = saturation ? *saturation : FindCeiling(raw);
  // Reflecting about the outer pixel keeps the pattern's phase.
  const auto beside = [](int i, int length) {
    return std::array{i > 0 ? i - 1 : std::min(1, length - 1), i,
                      i + 1 < length ? i + 1 : std::max(length - 2, 0)};
  };
  // The weights are (1 2 1)ᵀ (1 2 1) / 16, which has no response at the pattern's frequency.
  constexpr std::array kWeights = {0.25F, 0.5F, 0.25F};
  Image luminance(raw.width(), raw.height());
  for (int y = 0; y < raw.height(); ++y) {
    const std::array rows = beside(y, raw.height());
    for (int x = 0; x < raw.width(); ++x) {
      const std::array columns = beside(x, raw.width());
      float sum = 0;
      float highest = -HUGE_VALF;
      for (int i = 0; i < 9; ++i) {
        const float pixel = raw(columns[i % 3], rows[i / 3]);
        sum += kWeights[i % 3] * kWeights[i / 3] * pixel;
        highest = std::max(highest, pixel);
      }
      luminance(x, y) = highest >= ceiling && !std::isnan(sum) ? highest : sum;
    }
  }
  return luminance;
}

}  // namespace rbserve
