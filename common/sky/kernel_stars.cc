#include "common/sky/kernel_stars.h"

#include "common/base/statistics.h"

namespace rbserve {
namespace {

using Match = Alignment::Match;

double Snr(const Match& match) { return std::min(match.science.snr(), match.reference.snr()); }

std::vector<Match> Unsaturated(std::vector<Match> matches) {
  std::erase_if(matches, [](const Match& match) {
    return ((match.science.flags | match.reference.flags) & kSaturated) != 0;
  });
  return matches;
}

std::vector<Match> Brightest(const Alignment& alignment) {
  std::vector<Match> stars = Unsaturated(alignment.matches);
  if (stars.empty()) stars = alignment.matches;
  stars.resize(std::min(stars.size(), std::clamp<size_t>(stars.size() / 2, 3, 100)));
  return stars;
}

// A galaxy says little of the PSF, and the fit would bend to take in a transient at its nucleus.
std::vector<Match> StarsIfEnough(const Alignment& alignment) {
  const std::vector<Match> all = Unsaturated(alignment.matches);
  const double widest = 1.4 * CompareSeeing(alignment).reference * alignment.to_reference.Scale();
  std::vector<Match> stars = all;
  std::erase_if(stars, [&](const Match& match) {
    return match.reference.stellarity < 0.5 && match.reference.fwhm > widest;
  });
  return std::ranges::count_if(stars, [](const Match& star) { return Snr(star) > 10; }) >= 4 ? stars
                                                                                             : all;
}

}  // namespace

std::vector<Position> ChooseKernelStars(const Alignment& alignment, int width, int height) {
  constexpr int kCells = 6;
  const size_t per_cell = std::clamp<int64_t>(int64_t{width} * height / 65'536, 4, 12);

  std::array<size_t, kCells * kCells> counts{};
  std::vector<Position> stars;
  for (const Match& match : StarsIfEnough(alignment)) {
    const Position at = match.science.position;
    size_t& count = counts[NearestIndex(at.y) * int64_t{kCells} / height * kCells +
                           NearestIndex(at.x) * int64_t{kCells} / width];
    // Faint sources hold more noise than PSF, so they serve only where there are no others.
    const bool needed = stars.size() < 10;
    if (!needed && (Snr(match) < 10 || (count >= per_cell && stars.size() >= 40))) continue;
    ++count;
    stars.push_back(at);
  }
  return stars;
}

Seeing CompareSeeing(const Alignment& alignment) {
  const std::vector<Match> stars = Brightest(alignment);
  // Galaxies are wider than stars, and change less with the seeing.
  const auto width = [&](Source Match::* frame) {
    std::vector<float> widths(stars.size());
    std::ranges::transform(stars, widths.begin(),
                           [&](const Match& star) { return (star.*frame).fwhm; });
    return Quantile(widths, 0.3);
  };
  return {width(&Match::science), width(&Match::reference) / alignment.to_reference.Scale()};
}

double CompareFluxes(const Alignment& alignment) {
  std::vector<float> ratios;
  for (const Match& star : Brightest(alignment))
    ratios.push_back(star.science.flux / star.reference.flux);
  return Median(ratios);
}

}  // namespace rbserve
