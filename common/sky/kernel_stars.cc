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

template <typename Value>
std::vector<float> OfBrightest(const std::vector<Match>& matches, size_t count, Value value) {
  std::vector<float> values(std::min(count, matches.size()));
  std::transform(matches.begin(), matches.begin() + values.size(), values.begin(), value);
  return values;
}

// Among few stars, one that varies could pull the kernel too far to be seen as an outlier.
void DropVariables(std::vector<Match>& matches) {
  const auto change = [](const Match& match) {
    return std::log(match.science.flux / match.reference.flux);
  };
  const std::vector<float> changes = OfBrightest(matches, 50, change);
  const double usual = Median(changes);
  const double scatter = std::max(RobustSigma(changes, usual), 0.03);
  std::erase_if(matches, [&](const Match& match) {
    return std::abs(change(match) - usual) > 3 * std::hypot(scatter, 1.5 / Snr(match));
  });
}

}  // namespace

std::vector<Position> ChooseKernelStars(const Alignment& alignment, int width, int height) {
  constexpr int kCells = 6;
  const size_t per_cell = std::clamp<int64_t>(int64_t{width} * height / 65'536, 4, 12);
  std::vector<Match> matches = Unsaturated(alignment.matches);
  if (matches.empty()) return {};
  DropVariables(matches);
  std::array<size_t, kCells * kCells> counts{};
  std::vector<Position> stars;
  for (const Match& match : matches) {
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
  std::vector<Match> stars = Unsaturated(alignment.matches);
  if (stars.empty()) stars = alignment.matches;
  const size_t count = std::clamp<size_t>(stars.size() / 2, 3, 100);
  // Galaxies are wider than stars, and change less with the seeing.
  const auto width = [&](Source Match::* frame) {
    return Quantile(OfBrightest(stars, count, [&](const Match& m) { return (m.*frame).fwhm; }),
                    0.3);
  };
  return {width(&Match::science), width(&Match::reference) / alignment.to_reference.Scale()};
}

}  // namespace rbserve
