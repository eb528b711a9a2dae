#include "common/sky/photometry.h"

#include <algorithm>
#include <numbers>

#include "common/sky/row_order.h"

namespace rbserve {
namespace {

constexpr double kKronFactor = 2.5;
constexpr double kSmallestAperture = 3.5;  // In units of the ellipse's sigma.
constexpr double kKronReach = 6;

// The frame as one source sees it: a neighbour's pixel, or a missing one, is replaced by its
// mirror image through the source's centre.
class Surroundings {
 public:
  Surroundings(const Image& signal, const std::vector<int>& owners, int self,
               const Ellipse& ellipse)
      : signal_(signal), owners_(owners), self_(self), ellipse_(ellipse) {}

  struct Sums {
    double flux = 0;
    double radial_flux = 0;
    int area = 0;
    int replaced = 0;
    bool incomplete = false;
  };

  Sums Within(double radius) const {
    const double reach_x = radius * std::sqrt(ellipse_.xx);
    const double reach_y = radius * std::sqrt(ellipse_.yy);
    const int left = std::ceil(ellipse_.x - reach_x);
    const int right = std::floor(ellipse_.x + reach_x);
    const int bottom = std::ceil(ellipse_.y - reach_y);
    const int top = std::floor(ellipse_.y + reach_y);
    Sums sums{.incomplete = !signal_.Contains(left, bottom) || !signal_.Contains(right, top)};
    // Along a row, the squared distance is that of the chord's middle plus a parabola.
    const double slant = ellipse_.xy / ellipse_.yy;
    const double chord_variance = ellipse_.xx - slant * ellipse_.xy;
    for (int y = std::max(bottom, 0); y <= std::min(top, signal_.height() - 1); ++y) {
      const double dy = y - ellipse_.y;
      const double middle = ellipse_.x + slant * dy;
      const double least = dy * dy / ellipse_.yy;
      const double half = std::sqrt(std::max(radius * radius - least, 0.0) * chord_variance);
      const int first = std::max<int>(std::ceil(middle - half), 0);
      const int last = std::min<int>(std::floor(middle + half), signal_.width() - 1);
      AddChord(y, first, last, middle, least, 1 / chord_variance, sums);
    }
    return sums;
  }

 private:
  void AddChord(int y, int first, int last, double middle, float least, float curvature,
                Sums& sums) const {
    const float* values = signal_.Row(y);
    const int* owners = &owners_[static_cast<size_t>(y) * signal_.width()];
    const float start = first - middle;
    const auto distance = [&](int x) {
      const float dx = start + static_cast<float>(x - first);
      return std::sqrt(least + curvature * dx * dx);
    };
    const auto usable = [&](int x) {
      return ((owners[x] < 0) | (owners[x] == self_)) & !std::isnan(values[x]);
    };
    float flux = 0;
    float radial_flux = 0;
    int replaced = 0;
#pragma omp simd reduction(+ : flux, radial_flux, replaced)
    for (int x = first; x <= last; ++x) {
      const float pixel = values[x];
      const float value = usable(x) ? pixel : 0;
      replaced += !usable(x);
      flux += value;
      radial_flux += value * distance(x);
    }
    for (int x = first; replaced > 0 && x <= last; ++x) {
      if (usable(x)) continue;
      const float value = ZeroIfMissing(Usable(mirror_x_ - x, mirror_y_ - y));
      flux += value;
      radial_flux += value * distance(x);
    }
    sums.flux += flux;
    sums.radial_flux += radial_flux;
    sums.area += std::max(last - first + 1, 0);
    sums.replaced += replaced;
  }

  float Usable(int x, int y) const {
    if (!signal_.Contains(x, y)) return kMissing;
    const int owner = owners_[static_cast<size_t>(y) * signal_.width() + x];
    return owner < 0 || owner == self_ ? signal_(x, y) : kMissing;
  }

  const Image& signal_;
  const std::vector<int>& owners_;
  int self_;
  const Ellipse& ellipse_;
  int mirror_x_ = std::lround(2 * ellipse_.x);
  int mirror_y_ = std::lround(2 * ellipse_.y);
};

// The unsmoothed pixels above a fifth of the peak, which comes first.
std::vector<Pixel> Core(const Image& signal, const Footprint& footprint) {
  std::vector<Pixel> core = footprint.pixels;
  for (Pixel& pixel : core) pixel.value = signal(pixel.x, pixel.y);
  std::swap(core[0], *std::ranges::max_element(core, {}, &Pixel::value));
  const float floor = std::max(core[0].value / 5, 0.0F);
  std::erase_if(core, [&](const Pixel& pixel) { return pixel.value <= floor; });
  return core;
}

// Fits ln(value) against the squared radius.
float FitFwhm(const std::vector<Pixel>& core, const Ellipse& centre) {
  double weights = 0;
  double r = 0;
  double rr = 0;
  double l = 0;
  double rl = 0;
  int above_half = 0;
  for (const Pixel& pixel : core) {
    const double value = pixel.value;
    const double radius2 = std::pow(pixel.x - centre.x, 2) + std::pow(pixel.y - centre.y, 2);
    const double weight = value * value;
    weights += weight;
    r += weight * radius2;
    rr += weight * radius2 * radius2;
    const double weighted_log = weight * std::log(pixel.value);
    l += weighted_log;
    rl += radius2 * weighted_log;
    above_half += value > core[0].value / 2;
  }
  const double spread = weights * rr - r * r;
  const double slope = (weights * rl - r * l) / spread;
  const double by_area = 2 * std::sqrt(above_half / std::numbers::pi);
  // Too few pixels, or a ragged shape, leave the fit with no meaning.
  if (!(spread > 1e-6 * weights * weights && slope < 0)) return by_area;
  return std::min(2 * std::sqrt(std::numbers::ln2 / -slope), 2 * by_area);
}

bool TouchesMissing(const Image& signal, const Footprint& footprint) {
  return std::ranges::any_of(footprint.pixels, [&](const Pixel& p) {
    return std::isnan(signal.OrMissing(p.x - 1, p.y) + signal.OrMissing(p.x + 1, p.y) +
                      signal.OrMissing(p.x, p.y - 1) + signal.OrMissing(p.x, p.y + 1));
  });
}

// A stamp centred on a missing pixel could not be scored.
Position UsableCentre(const Image& signal, const Footprint& footprint) {
  const Ellipse& ellipse = footprint.ellipse;
  const Position centre{ellipse.x + 1, ellipse.y + 1};
  if (!std::isnan(signal(NearestIndex(centre.x), NearestIndex(centre.y)))) return centre;
  const Pixel nearest = std::ranges::min(footprint.pixels, {}, [&](const Pixel& pixel) {
    return std::hypot(pixel.x - ellipse.x, pixel.y - ellipse.y);
  });
  return {nearest.x + 1.0, nearest.y + 1.0};
}

}  // namespace

std::vector<Source> MeasureSources(const Image& signal, const std::vector<Footprint>& footprints,
                                   double electrons) {
  std::vector<int> owners(signal.pixels().size(), -1);
  const std::vector<size_t> order =
      InRowOrder(footprints, [](const Footprint& one) { return one.ellipse.y; });
  for (const size_t i : order) {
    for (const std::vector<Pixel>* pixels : {&footprints[i].pixels, &footprints[i].absorbed}) {
      for (const Pixel& p : *pixels) owners[static_cast<size_t>(p.y) * signal.width() + p.x] = i;
    }
  }
  std::vector<Source> sources(footprints.size());
  for (const size_t i : order) {
    const Footprint& footprint = footprints[i];
    const Surroundings surroundings(signal, owners, i, footprint.ellipse);
    const Surroundings::Sums wide = surroundings.Within(kKronReach);
    const double kron = wide.flux > 0 ? std::min(wide.radial_flux / wide.flux, kKronReach) : 0;
    const Surroundings::Sums aperture =
        surroundings.Within(std::max(kKronFactor * kron, kSmallestAperture));
    const double photons = electrons > 0 ? std::max(aperture.flux, 0.0) / electrons : 0;
    const std::vector<Pixel> core = Core(signal, footprint);
    sources[i] = {
        .position = UsableCentre(signal, footprint),
        .flux = aperture.flux,
        .flux_error = std::sqrt(std::max(aperture.area, 1) + photons),
        .fwhm = FitFwhm(core, footprint.ellipse),
        .thickness = core.empty() ? 0 : 2.355F * static_cast<float>(Ellipse::Of(core).SemiMinor()),
        .area = static_cast<int>(footprint.pixels.size() + footprint.absorbed.size()),
        .flags = (aperture.replaced > aperture.area / 10.0 ? kCrowded : 0) |
                 (footprint.blended ? kBlended : 0) |
                 (TouchesMissing(signal, footprint) ? kTruncated : 0) |
                 (aperture.incomplete ? kApertureIncomplete : 0),
    };
  }
  return sources;
}

}  // namespace rbserve
