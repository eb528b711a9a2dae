#include "common/sky/clean.h"

#include <algorithm>
#include <numbers>

#include "absl/container/flat_hash_map.h"

namespace rbserve {
namespace {

// Neighbours are tried out to this many times the sum of the two semi-major axes.
constexpr double kReach = 10;

// A Moffat profile with beta = 1 that falls to the threshold at the footprint's edge.
class Wings {
 public:
  Wings(const Footprint& footprint, float threshold) : ellipse_(footprint.ellipse) {
    // The threshold cuts off a Gaussian's outskirts, so the moments understate its width. The area
    // between two isophotes does not.
    const double peak = std::ranges::max(footprint.pixels, {}, &Pixel::value).value;
    const double upper = (peak + threshold) / 2;
    const double ring = std::ranges::count_if(
        footprint.pixels, [&](const Pixel& pixel) { return pixel.value <= upper; });
    const double by_isophotes =
        std::max(ring, 1.0) / (2 * std::log(std::max(upper / threshold, 1.01)));
    const double by_moments = std::numbers::pi * ellipse_.AxisProduct();
    amplitude_ = ellipse_.flux / (2 * std::min(by_moments, by_isophotes));
    steepness_ = (amplitude_ / threshold - 1) * by_moments / footprint.pixels.size();
  }

  double At(const Ellipse& other) const {
    return steepness_ > 0 ? amplitude_ / (1 + steepness_ * ellipse_.Distance2(other.x, other.y))
                          : 0;
  }

 private:
  Ellipse ellipse_;
  double amplitude_ = 0;
  double steepness_ = 0;
};

// How far the footprint could sink and still have `min_area` pixels above the threshold.
double Margin(const Footprint& footprint, float threshold, int min_area) {
  if (std::ssize(footprint.pixels) < min_area) return 0;
  std::vector<Pixel> brightest(min_area);
  std::ranges::partial_sort_copy(footprint.pixels, brightest, std::greater(), &Pixel::value,
                                 &Pixel::value);
  return brightest.back().value - threshold;
}

// Finds the footprints whose reach may overlap, without trying every pair.
class Neighbourhoods {
 public:
  explicit Neighbourhoods(const std::vector<Footprint>& footprints) {
    for (const Footprint& footprint : footprints) {
      last_x_ = std::max(last_x_, static_cast<int>(footprint.ellipse.x / kSide));
      last_y_ = std::max(last_y_, static_cast<int>(footprint.ellipse.y / kSide));
    }
  }

  // Calls `visit` with the list of each cell that `ellipse` reaches.
  template <typename Visit>
  void ForEachCell(const Ellipse& ellipse, Visit visit) {
    const double reach = kReach * ellipse.SemiMajor();
    const auto cell = [](double at, int last) { return std::clamp<int>(at / kSide, 0, last); };
    for (int y = cell(ellipse.y - reach, last_y_); y <= cell(ellipse.y + reach, last_y_); ++y) {
      for (int x = cell(ellipse.x - reach, last_x_); x <= cell(ellipse.x + reach, last_x_); ++x) {
        visit(cells_[{x, y}]);
      }
    }
  }

 private:
  static constexpr int kSide = 64;
  int last_x_ = 0;
  int last_y_ = 0;
  absl::flat_hash_map<std::pair<int, int>, std::vector<int>> cells_;
};

}  // namespace

std::vector<Footprint> Clean(std::vector<Footprint> footprints, float threshold, int min_area) {
  std::ranges::stable_sort(footprints, std::greater(),
                           [](const Footprint& footprint) { return footprint.ellipse.flux; });
  Neighbourhoods neighbourhoods(footprints);
  std::vector<Footprint> kept;
  std::vector<Wings> wings;
  for (Footprint& footprint : footprints) {
    const Ellipse& own = footprint.ellipse;
    int host = -1;
    double most_light = Margin(footprint, threshold, min_area);
    neighbourhoods.ForEachCell(own, [&](const std::vector<int>& brighter) {
      for (const int i : brighter) {
        const double light = wings[i].At(own);
        const Ellipse& other = kept[i].ellipse;
        if (light > most_light && std::hypot(other.x - own.x, other.y - own.y) <
                                      kReach * (other.SemiMajor() + own.SemiMajor())) {
          host = i;
          most_light = light;
        }
      }
    });
    if (host >= 0) {
      std::ranges::copy(footprint.pixels, std::back_inserter(kept[host].absorbed));
      continue;
    }
    neighbourhoods.ForEachCell(own, [&](std::vector<int>& cell) { cell.push_back(kept.size()); });
    wings.emplace_back(footprint, threshold);
    kept.push_back(std::move(footprint));
  }
  return kept;
}

}  // namespace rbserve
