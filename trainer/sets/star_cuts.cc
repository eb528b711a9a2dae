#include "trainer/sets/star_cuts.h"

#include <algorithm>

#include "common/base/statistics.h"

namespace rbserve {

CutCounts& CutCounts::operator+=(const CutCounts& other) {
  detected += other.detected;
  flagged += other.flagged;
  fwhm_outliers += other.fwhm_outliers;
  not_point_like += other.not_point_like;
  too_small += other.too_small;
  too_bright += other.too_bright;
  return *this;
}

std::vector<Source> SelectStars(std::vector<Source> sources, const DetectedFrame& science,
                                int least_area, double brightest_magnitude, CutCounts& counts) {
  std::vector<Source> stars = std::move(sources);
  counts.detected += stars.size();
  counts.flagged += std::erase_if(stars, [](const Source& star) { return star.flags != 0; });
  if (stars.empty()) return stars;

  // Dividing by the frame's own FWHM, as the paper does, would not move these percentiles.
  std::vector<float> widths(stars.size());
  std::ranges::transform(stars, widths.begin(), &Source::fwhm);
  const double narrowest = Quantile(widths, 0.003);
  const double widest = Quantile(widths, 0.997);
  counts.fwhm_outliers += std::erase_if(
      stars, [&](const Source& star) { return star.fwhm < narrowest || star.fwhm > widest; });

  counts.not_point_like +=
      std::erase_if(stars, [](const Source& star) { return star.stellarity < 0.5; });

  counts.too_small +=
      std::erase_if(stars, [&](const Source& star) { return star.area < least_area; });

  const std::optional<double>& saturation = science.found.saturation;
  counts.too_bright += std::erase_if(stars, [&](const Source& star) {
    if (const auto magnitude = science.frame.calibration.Magnitude(star.flux)) {
      return *magnitude < brightest_magnitude;
    }
    return saturation && star.peak > 0.8 * *saturation;
  });
  return stars;
}

}  // namespace rbserve
