#include "common/sky/centroid.h"

#include <algorithm>
#include <vector>

namespace rbserve {

Position WindowedCentre(const Image& signal, Position start, double fwhm) {
  const double sigma = std::clamp(fwhm, 2.0, 30.0) / 2.355;
  const int reach = std::ceil(3.5 * sigma);
  const int left = NearestIndex(start.x) - reach;
  const int bottom = NearestIndex(start.y) - reach;
  std::vector<double> across(2 * reach + 1);
  const auto window = [&](double offset) {
    return std::exp(-offset * offset / (2 * sigma * sigma));
  };
  Position centre = start;
  for (int step = 0; step < 10; ++step) {
    for (int x = 0; x <= 2 * reach; ++x) across[x] = window(left + x + 1 - centre.x);
    double sum = 0;
    Position moment;
    for (int y = 0; y <= 2 * reach; ++y) {
      const double dy = bottom + y + 1 - centre.y;
      const double up = window(dy);
      for (int x = 0; x <= 2 * reach; ++x) {
        const double value = up * across[x] * signal.OrMissing(left + x, bottom + y);
        if (std::isnan(value)) continue;
        sum += value;
        moment = {moment.x + value * (left + x + 1 - centre.x), moment.y + value * dy};
      }
    }
    if (!(sum > 0)) return start;
    // The window holds the mean back by half, where it is as wide as the star.
    const Position previous = centre;
    centre = {centre.x + 1.8 * moment.x / sum, centre.y + 1.8 * moment.y / sum};
    if (Distance(centre, start) > 1.5 * sigma) return start;
    if (Distance(centre, previous) < 1e-3) break;
  }
  return centre;
}

}  // namespace rbserve
