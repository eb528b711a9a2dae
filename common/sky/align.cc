#include "common/sky/align.h"

#include "common/base/parallel.h"
#include "common/base/statistics.h"
#include "common/base/status.h"
#include "common/sky/asterisms.h"
#include "common/sky/centroid.h"
#include "common/sky/point_index.h"

namespace rbserve {
namespace {

constexpr size_t kFewestStars = 5;
constexpr size_t kMostStars = 20'000;
constexpr size_t kMostPairs = 3000;

struct Stars {
  std::vector<const Source*> sources;
  PointIndex centres;
};

// Hot pixels stay put while the sky moves, and the fragments of one star would count twice.
Stars ChooseStars(const Detections& found, double tolerance) {
  std::vector<const Source*> thick;
  std::vector<Position> positions;
  for (const Source& source : found.sources) {
    if (!source.IsThick() || source.snr() < 3 || thick.size() == kMostStars) continue;
    thick.push_back(&source);
    positions.push_back(source.position);
  }
  const PointIndex all(std::move(positions));
  std::vector<const Source*> sources;
  std::vector<Position> centres;
  for (size_t i = 0; i < thick.size(); ++i) {
    if (std::ranges::min(all.AllWithin(thick[i]->position, 3 * tolerance)) < i) continue;
    sources.push_back(thick[i]);
    centres.push_back(WindowedCentre(found.signal, thick[i]->position, found.fwhm));
  }
  return {std::move(sources), PointIndex(std::move(centres))};
}

double CentreVariance(const Source& source) {
  const bool spoilt = (source.flags & (kSaturated | kTruncated)) != 0;
  return std::pow(spoilt ? 0.5 : 0.03, 2) + std::pow(0.5 * source.fwhm / source.snr(), 2);
}

struct Pairing {
  std::vector<StarPair> pairs;
  std::vector<Alignment::Match> matches;
};

Pairing PairStars(const Stars& science, const Stars& reference, const Transform& transform,
                  double tolerance) {
  Pairing pairing;
  std::vector<bool> taken(reference.sources.size());
  for (size_t i = 0; i < science.sources.size() && pairing.pairs.size() < kMostPairs; ++i) {
    const Position from = science.centres.points()[i];
    const auto partner = reference.centres.NearestWithin(transform(from), tolerance);
    if (!partner || taken[*partner]) continue;
    taken[*partner] = true;
    const auto& match =
        pairing.matches.emplace_back(*science.sources[i], *reference.sources[*partner]);
    pairing.pairs.push_back(
        {from, reference.centres.points()[*partner],
         1 / (CentreVariance(match.science) + CentreVariance(match.reference))});
  }
  return pairing;
}

// Blends, stars that moved and chance pairs get less weight the further off they are.
Transform FitRobustly(std::vector<StarPair>& pairs, Transform transform) {
  const std::vector<StarPair> plain = pairs;
  for (int round = 0; round < 3; ++round) {
    std::vector<float> misses(pairs.size());
    std::ranges::transform(plain, misses.begin(), [&](const StarPair& pair) {
      return Distance(transform(pair.from), pair.to) * std::sqrt(pair.weight);
    });
    const double usual = 2 * Median(misses) + 1e-3;
    for (size_t i = 0; i < pairs.size(); ++i) {
      pairs[i].weight = plain[i].weight / (1 + std::pow(misses[i] / usual, 2));
    }
    transform = Transform::Fit(pairs);
  }
  return transform;
}

// A patch of sky can match while the rest does not, as in a mosaic or under strong distortion.
absl::Status CheckWholeOverlap(const Stars& own, const Stars& other, const Image& other_frame,
                               const Transform& transform, double tolerance) {
  const size_t wanted = std::clamp<size_t>(other.sources.size() / 2, kFewestStars, 100);
  size_t bright = 0;
  size_t found = 0;
  for (size_t i = 0; i < own.sources.size() && bright < wanted; ++i) {
    const Position at = transform(own.centres.points()[i]);
    if (!other_frame.Covers(at)) continue;
    ++bright;
    found += other.centres.NearestWithin(at, tolerance).has_value();
  }
  if (2 * found >= bright) return absl::OkStatus();
  return Invalid("the alignment failed: only ", found, " of the ", bright,
                 " brightest stars in the overlap meet a star of the reference (a mosaic, or too "
                 "much distortion)");
}

}  // namespace

absl::StatusOr<Alignment> Align(const Detections& science, const Detections& reference,
                                int threads) {
  const double tolerance = std::clamp(0.35 * std::max(science.fwhm, reference.fwhm), 1.5, 6.0);
  std::array<std::optional<Stars>, 2> both;
  ParallelFor(2, threads, [&](size_t i) {
    both[i].emplace(ChooseStars(i == 0 ? science : reference, tolerance));
  });
  const Stars& ours = *both[0];
  const Stars& theirs = *both[1];
  if (std::min(ours.sources.size(), theirs.sources.size()) < kFewestStars) {
    return Invalid("the alignment failed: the frame shows ", ours.sources.size(),
                   " stars and the reference ", theirs.sources.size(), ", but each needs ",
                   kFewestStars, " (clouds, or too small a field)");
  }
  absl::Status unrelated = Invalid(
      "the alignment failed: the frame's ", ours.sources.size(), " stars and the reference's ",
      theirs.sources.size(),
      " share no pattern (a reference of another field, too little overlap, or pixels that differ "
      "in size by over a factor of 2)");
  const std::vector<StarPair> seed =
      MatchAsterisms(ours.centres.points(), theirs.centres.points(), tolerance);
  if (seed.empty()) return unrelated;

  // Each fit holds a little further from the seed than the last, and so finds more pairs.
  Transform transform = Transform::Fit(seed, 1);
  Pairing pairing;
  for (int round = 0; round < 30; ++round) {
    const Transform before = transform;
    pairing = PairStars(ours, theirs, transform, 1.5 * tolerance);
    if (pairing.pairs.size() < kFewestStars) return unrelated;
    transform = FitRobustly(pairing.pairs, transform);
    const auto settled = [&](const StarPair& pair) {
      return Distance(before(pair.from), transform(pair.from)) < 0.02;
    };
    if (std::ranges::all_of(pairing.pairs, settled)) break;
  }

  std::vector<float> misses;
  std::vector<StarPair> back;
  for (const StarPair& pair : pairing.pairs) {
    misses.push_back(Distance(transform(pair.from), pair.to));
    back.push_back({transform(pair.from), pair.from});
  }
  Alignment alignment{transform, Transform::Fit(back), std::move(pairing.matches), Median(misses)};
  // In a sparse field, a few new sources may be the brightest of either frame.
  if (!CheckWholeOverlap(theirs, ours, science.signal, alignment.to_science, 1.5 * tolerance)
           .ok()) {
    RB_RETURN_IF_ERROR(
        CheckWholeOverlap(ours, theirs, reference.signal, transform, 1.5 * tolerance));
  }
  return alignment;
}

}  // namespace rbserve
