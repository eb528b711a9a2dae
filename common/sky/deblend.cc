#include "common/sky/deblend.h"

#include <algorithm>
#include <bit>
#include <climits>
#include <numbers>
#include <ranges>
#include <span>

#include "hwy/contrib/sort/vqsort.h"

namespace rbserve {
namespace {

constexpr int kLevels = 32;
constexpr double kMinContrast = 0.005;
constexpr int kMinBranchArea = 3;

// A number for each place in and around an island, -1 to begin with. Each row holds only its own
// stretch, so a long diagonal trail takes no more room than its pixels.
class Grid {
 public:
  // `island` is in the frame's order.
  explicit Grid(const std::vector<Pixel>& island)
      : first_row_(island.front().y - 1), starts_(island.back().y - first_row_ + 2) {
    std::vector<std::pair<int, int>> stretches(starts_.size(), {INT_MAX, INT_MIN});
    for (size_t first = 0, last = 0; first < island.size(); first = ++last) {
      while (last + 1 < island.size() && island[last + 1].y == island[first].y) ++last;
      for (const int dy : {-1, 0, 1}) {
        auto& [left, right] = stretches[island[first].y + dy - first_row_];
        left = std::min(left, island[first].x - 1);
        right = std::max(right, island[last].x + 1);
      }
    }
    ptrdiff_t size = 0;
    for (size_t row = 0; row < starts_.size(); ++row) {
      starts_[row] = size - stretches[row].first;
      size += stretches[row].second - stretches[row].first + 1;
    }
    cells_.assign(size, -1);
  }

  int& operator()(int x, int y) { return cells_[starts_[y - first_row_] + x]; }

 private:
  int first_row_;
  std::vector<ptrdiff_t> starts_;
  std::vector<int> cells_;
};

// Whether two pixels have no brighter neighbour. Most islands have one peak, and cannot split.
bool HasTwoPeaks(const std::vector<Pixel>& island, Grid grid) {
  // Positive floats are in the order of their bits.
  for (const Pixel& pixel : island) grid(pixel.x, pixel.y) = std::bit_cast<int>(pixel.value);
  int peaks = 0;
  for (const Pixel& pixel : island) {
    int highest = 0;
    for (const int dy : {-1, 0, 1}) {
      const int* row = &grid(pixel.x, pixel.y + dy);
      highest = std::max({highest, row[-1], row[0], row[1]});
    }
    peaks += highest == std::bit_cast<int>(pixel.value);
  }
  return peaks > 1;
}

std::vector<Pixel> BrightestFirst(const std::vector<Pixel>& island) {
  std::vector<uint64_t> keys(island.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    keys[i] = uint64_t{~std::bit_cast<uint32_t>(island[i].value)} << 32 | i;
  }
  hwy::VQSort(keys.data(), keys.size(), hwy::SortAscending());
  std::vector<Pixel> sorted(island.size());
  for (size_t i = 0; i < keys.size(); ++i) sorted[i] = island[static_cast<uint32_t>(keys[i])];
  return sorted;
}

// The connected sets of an island's brightest pixels, as the level falls and more are added.
class Components {
 public:
  Components(const std::vector<Pixel>& brightest_first, Grid grid)
      : pixels_(brightest_first), index_(std::move(grid)) {
    nodes_.reserve(pixels_.size());
  }

  void LowerTo(double level) {
    for (int i = nodes_.size(); i < std::ssize(pixels_) && pixels_[i].value > level; ++i) {
      const Pixel& pixel = pixels_[i];
      nodes_.push_back({.parent = i, .last = i, .flux = pixel.value});
      int joined = -1;
      for (int y = pixel.y - 1; y <= pixel.y + 1; ++y) {
        for (const int other : std::span(&index_(pixel.x - 1, y), 3)) {
          if (other < 0 || nodes_[other].parent == joined) continue;
          joined = Join(other, i);
        }
      }
      if (joined < 0) roots_.push_back(i);
      index_(pixel.x, pixel.y) = i;
    }
    std::erase_if(roots_, [&](int i) { return nodes_[i].parent != i; });
  }

  int Root(int i) {
    while (nodes_[i].parent != i) i = nodes_[i].parent = nodes_[nodes_[i].parent].parent;
    return i;
  }

  const std::vector<int>& roots() const { return roots_; }
  int area(int root) const { return nodes_[root].area; }
  double flux(int root) const { return nodes_[root].flux; }

  // The members that `root` had when its area was `area`. Joins only ever append to its list.
  std::vector<int> Members(int root, int area) const {
    std::vector<int> members;
    for (int i = root; std::ssize(members) < area; i = nodes_[i].next) members.push_back(i);
    return members;
  }

 private:
  struct Node {
    int parent = 0;
    int next = -1;
    int last = 0;
    int area = 1;
    double flux = 0;
  };

  // The brighter root stays, so a root is its component's peak.
  int Join(int a, int b) {
    const auto [root, other] = std::minmax({Root(a), Root(b)});
    if (root == other) return root;
    nodes_[other].parent = root;
    nodes_[nodes_[root].last].next = other;
    nodes_[root].last = nodes_[other].last;
    nodes_[root].area += nodes_[other].area;
    nodes_[root].flux += nodes_[other].flux;
    return root;
  }

  const std::vector<Pixel>& pixels_;
  std::vector<Node> nodes_;
  std::vector<int> roots_;
  Grid index_;
};

// A component at the lowest level at which it stood alone.
struct Core {
  int peak = 0;
  int area = 0;
  double level = 0;
};

// Follows the significant branches down from the peak. Each has one core, or those that it joined.
std::vector<Core> FindCores(Components& components, double peak, double threshold, double flux) {
  const double ratio = std::pow(peak / threshold, 1.0 / kLevels);
  std::vector<std::pair<int, Core>> cores;  // Each with the root of its branch.
  std::vector<std::pair<int, Core>> next;
  double level = peak;
  for (int step = kLevels - 1; step >= 0; --step) {
    level = step > 0 ? level / ratio : threshold;
    components.LowerTo(level);
    for (auto& [root, core] : cores) root = components.Root(root);
    const auto root_of = &std::pair<int, Core>::first;
    if (!std::ranges::is_sorted(cores, {}, root_of)) std::ranges::stable_sort(cores, {}, root_of);
    next.clear();
    for (const int root : components.roots()) {
      const int area = components.area(root);
      if (const auto joined = std::ranges::equal_range(cores, root, {}, root_of);
          joined.size() > 1) {
        next.insert(next.end(), joined.begin(), joined.end());
      } else if (area >= kMinBranchArea &&
                 components.flux(root) - level * area > kMinContrast * flux) {
        next.emplace_back(root, Core{root, area, level});
      }
    }
    std::swap(cores, next);
  }
  const auto found = std::views::values(cores);
  return {found.begin(), found.end()};
}

// Gives each pixel outside the cores to the core whose Gaussian is brightest there.
std::vector<Footprint> ShareOut(const std::vector<Pixel>& island, const Components& components,
                                const std::vector<Core>& cores) {
  std::vector<Footprint> parts(cores.size(), {.blended = true});
  std::vector<double> log_amplitude;
  std::vector<bool> taken(island.size());
  for (size_t c = 0; c < cores.size(); ++c) {
    for (const int i : components.Members(cores[c].peak, cores[c].area)) {
      parts[c].pixels.push_back(island[i]);
      taken[i] = true;
    }
    parts[c].ellipse = Ellipse::Of(parts[c].pixels);
    const double edge = cores[c].area / (2 * std::numbers::pi * parts[c].ellipse.AxisProduct());
    log_amplitude.push_back(
        std::min(std::log(cores[c].level) + edge, std::log(4.0 * island[cores[c].peak].value)));
  }
  for (size_t i = 0; i < island.size(); ++i) {
    if (taken[i]) continue;
    size_t best = 0;
    double brightest = -HUGE_VAL;
    for (size_t c = 0; c < cores.size(); ++c) {
      const double model =
          log_amplitude[c] - parts[c].ellipse.Distance2(island[i].x, island[i].y) / 2;
      if (model > brightest) std::tie(best, brightest) = std::pair(c, model);
    }
    parts[best].pixels.push_back(island[i]);
  }
  for (Footprint& part : parts) part.ellipse = Ellipse::Of(part.pixels);
  return parts;
}

}  // namespace

std::vector<Footprint> Deblend(std::vector<Pixel> island, float threshold) {
  const Ellipse whole = Ellipse::Of(island);
  Grid grid(island);
  if (std::ssize(island) >= 2 * kMinBranchArea && HasTwoPeaks(island, grid)) {
    const std::vector<Pixel> sorted = BrightestFirst(island);
    Components components(sorted, std::move(grid));
    const std::vector<Core> cores = FindCores(components, sorted[0].value, threshold, whole.flux);
    if (cores.size() > 1) return ShareOut(sorted, components, cores);
  }
  std::vector<Footprint> one(1);
  one[0] = {std::move(island), whole};
  return one;
}

}  // namespace rbserve
