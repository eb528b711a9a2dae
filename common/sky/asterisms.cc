#include "common/sky/asterisms.h"

#include <complex>
#include <numbers>

#include "absl/container/flat_hash_set.h"
#include "common/sky/point_index.h"

namespace rbserve {
namespace {

using Point = std::complex<double>;

constexpr size_t kFirstDepth = 12;
constexpr size_t kMostStars = 12'288;
constexpr size_t kWitnesses = 24;
constexpr double kFalseAlarms = 1e-4;
// The share of a frame's bright stars that the other frame is expected to show.
constexpr double kShared = 0.7;

Point ToPoint(Position at) { return {at.x, at.y}; }

struct Triangle {
  std::array<size_t, 3> stars;  // Opposite the longest side, the middle one and the shortest.
  Position shape;               // The first star, once the other two are at 0, 0 and 1, 0.
  bool clockwise = false;
  double size = 0;
  size_t level = 0;
};

Triangle MakeTriangle(const std::vector<Position>& all, std::array<size_t, 3> stars, size_t level) {
  const auto opposite = [&, unsorted = stars](size_t star) {
    const size_t i = std::ranges::find(unsorted, star) - unsorted.begin();
    return Distance(all[unsorted[(i + 1) % 3]], all[unsorted[(i + 2) % 3]]);
  };
  std::ranges::sort(stars, std::greater(), opposite);
  const Point base = ToPoint(all[stars[2]]) - ToPoint(all[stars[1]]);
  const Point apex = (ToPoint(all[stars[0]]) - ToPoint(all[stars[1]])) / base;
  return {stars, {apex.real(), std::abs(apex.imag())}, apex.imag() < 0, std::abs(base), level};
}

// Each star makes triangles with its nearest neighbours among the 12 brightest, the 24 brightest,
// and so on. At some pair of those levels, two frames of any sizes hold the same stars.
struct Catalogue {
  Catalogue(const std::vector<Position>& all, size_t depth) {
    absl::flat_hash_set<std::array<size_t, 3>> seen;
    depth = std::min({depth, all.size(), kMostStars});
    for (size_t count = kFirstDepth; count < 2 * depth || levels.empty(); count *= 2) {
      const PointIndex& level =
          levels.emplace_back(std::vector(all.begin(), all.begin() + std::min(count, depth)));
      for (const Position star : level.points()) {
        const std::vector<size_t> near = level.Nearest(star, 5);
        for (size_t i = 1; i < near.size(); ++i) {
          for (size_t j = i + 1; j < near.size(); ++j) {
            std::array stars = {near[0], near[i], near[j]};
            std::ranges::sort(stars);
            if (!seen.insert(stars).second) continue;
            triangles.push_back(MakeTriangle(all, stars, levels.size() - 1));
          }
        }
      }
    }
  }

  const std::vector<Position>& stars() const { return levels.back().points(); }

  std::vector<PointIndex> levels;
  std::vector<Triangle> triangles;
};

class Search {
 public:
  Search(const Catalogue& probe, const Catalogue& anchor, double tolerance)
      : probe_(probe), anchor_(anchor), box_(Box::Around(anchor.stars())), tolerance_(tolerance) {}

  std::vector<StarPair> Run(size_t& trials) const {
    std::vector<Position> shapes(anchor_.triangles.size());
    std::ranges::transform(anchor_.triangles, shapes.begin(), &Triangle::shape);
    const PointIndex by_shape(std::move(shapes));
    for (const Triangle& ours : probe_.triangles) {
      const PointIndex& level = probe_.levels[std::min(ours.level + 1, probe_.levels.size() - 1)];
      const std::vector<size_t> witnesses =
          level.Nearest(probe_.stars()[ours.stars[0]], kWitnesses);
      const double slack = std::min(tolerance_ / ours.size, 0.03) + 0.005;
      for (const size_t i : by_shape.AllWithin(ours.shape, slack)) {
        const Triangle& theirs = anchor_.triangles[i];
        if (std::abs(std::log(theirs.size / ours.size)) > std::log(kLargestScale)) continue;
        std::vector<StarPair> pairs;
        if (LogOdds(ours, theirs, witnesses, pairs) > std::log(++trials / kFalseAlarms)) {
          return pairs;
        }
      }
    }
    return {};
  }

 private:
  // How much likelier the stars around are if the two triangles are one than by chance.
  double LogOdds(const Triangle& ours, const Triangle& theirs, const std::vector<size_t>& witnesses,
                 std::vector<StarPair>& pairs) const {
    const auto upright = [&](Position at) {
      return ours.clockwise == theirs.clockwise ? ToPoint(at) : std::conj(ToPoint(at));
    };
    Point from_centre;
    Point to_centre;
    for (int i = 0; i < 3; ++i) {
      pairs.push_back({probe_.stars()[ours.stars[i]], anchor_.stars()[theirs.stars[i]]});
      from_centre += upright(pairs[i].from) / 3.0;
      to_centre += ToPoint(pairs[i].to) / 3.0;
    }
    const Point turn = (ToPoint(pairs[2].to) - ToPoint(pairs[1].to)) /
                       (upright(pairs[2].from) - upright(pairs[1].from));
    // A true partner is likelier to be bright: its rank has the weight 1 / rank.
    const double ranks = std::log(anchor_.stars().size()) + 1;
    double log_odds = 0;
    for (const size_t witness : witnesses) {
      if (std::ranges::count(ours.stars, witness) > 0) continue;
      const Point offset = turn * (upright(probe_.stars()[witness]) - from_centre);
      const Position expected{(to_centre + offset).real(), (to_centre + offset).imag()};
      const double reach = std::sqrt(std::norm(offset));
      const double radius = tolerance_ * (1 + 0.4 * reach / theirs.size) + 0.005 * reach;
      if (const auto partner = anchor_.levels.back().NearestWithin(expected, radius)) {
        const Position found = anchor_.stars()[*partner];
        const double chance =
            std::numbers::pi * radius * radius * (*partner + 1) / (box_.width() * box_.height());
        const double closeness = 2 * (1 - std::pow(Distance(found, expected) / radius, 2));
        log_odds += std::log(1 - kShared + kShared * closeness / (chance * ranks));
        pairs.push_back({probe_.stars()[witness], found});
      } else if (box_.Contains(expected)) {
        log_odds += std::log(1 - kShared);
      }
      if (log_odds < -5) break;
    }
    return log_odds;
  }

  const Catalogue& probe_;
  const Catalogue& anchor_;
  Box box_;
  double tolerance_;
};

double Area(const std::vector<Position>& stars) {
  const Box box = Box::Around(stars);
  return box.width() * box.height();
}

}  // namespace

std::vector<StarPair> MatchAsterisms(const std::vector<Position>& from,
                                     const std::vector<Position>& to, double tolerance) {
  if (from.size() < 4 || to.size() < 4) return {};
  const double area_ratio = Area(to) / Area(from);
  if (area_ratio < 1) {
    std::vector<StarPair> pairs = MatchAsterisms(to, from, tolerance);
    for (StarPair& pair : pairs) std::swap(pair.from, pair.to);
    return pairs;
  }
  size_t trials = 0;
  // The brightest stars nearly always settle it. A small overlap or distortion needs more.
  for (const size_t depth : {48, 768}) {
    const Catalogue probe(from, depth);
    const Catalogue anchor(to, 4 * depth * area_ratio);
    std::vector<StarPair> pairs = Search(probe, anchor, tolerance).Run(trials);
    if (!pairs.empty()) return pairs;
    if (depth >= from.size() && 4 * depth >= to.size()) break;
  }
  return {};
}

}  // namespace rbserve
