#include "common/sky/deblend.h"

#include <algorithm>
#include <numbers>

#include "absl/container/flat_hash_map.h"

namespace rbserve {
namespace {

constexpr int kLevels = 32;
constexpr double kMinContrast = 0.005;
constexpr int kMinBranchArea = 3;

// The connected sets of an island's brightest pixels, as the level falls and more are added.
class Components {
 public:
  explicit Components(const std::vector<Pixel>& brightest_first) : pixels_(brightest_first) {}

  void LowerTo(double level) {
    for (int i = nodes_.size(); i < std::ssize(pixels_) && pixels_[i].value > level; ++i) {
      const Pixel& pixel = pixels_[i];
      nodes_.push_back({.parent = i, .last = i, .flux = pixel.value});
      roots_.push_back(i);
      for (int y = pixel.y - 1; y <= pixel.y + 1; ++y) {
        for (int x = pixel.x - 1; x <= pixel.x + 1; ++x) {
          if (const auto found = index_.find({x, y}); found != index_.end()) Join(found->second, i);
        }
      }
      index_[{pixel.x, pixel.y}] = i;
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
  void Join(int a, int b) {
    const int root = std::min(Root(a), Root(b));
    const int other = std::max(Root(a), Root(b));
    if (root == other) return;
    nodes_[other].parent = root;
    nodes_[nodes_[root].last].next = other;
    nodes_[root].last = nodes_[other].last;
    nodes_[root].area += nodes_[other].area;
    nodes_[root].flux += nodes_[other].flux;
  }

  const std::vector<Pixel>& pixels_;
  std::vector<Node> nodes_;
  std::vector<int> roots_;
  absl::flat_hash_map<std::pair<int, int>, int> index_;
};

// A component at the lowest level at which it stood alone.
struct Core {
  int peak = 0;
  int area = 0;
  double level = 0;
};

// Follows the significant branches down from the peak. Each has one core, or those that it joined.
std::vector<Core> FindCores(Components& components, double peak, double threshold, double flux) {
  std::vector<std::vector<Core>> branches;
  for (int step = kLevels - 1; step >= 0; --step) {
    const double level = threshold * std::pow(peak / threshold, 1.0 * step / kLevels);
    components.LowerTo(level);
    absl::flat_hash_map<int, std::vector<Core>> inherited;
    for (const std::vector<Core>& cores : branches) {
      std::vector<Core>& joined = inherited[components.Root(cores[0].peak)];
      joined.insert(joined.end(), cores.begin(), cores.end());
    }
    branches.clear();
    for (const int root : components.roots()) {
      const int area = components.area(root);
      if (const auto found = inherited.find(root);
          found != inherited.end() && found->second.size() > 1) {
        branches.push_back(std::move(found->second));
      } else if (area >= kMinBranchArea &&
                 components.flux(root) - level * area > kMinContrast * flux) {
        branches.push_back({{root, area, level}});
      }
    }
  }
  return branches.empty() ? std::vector<Core>() : branches[0];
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
  std::ranges::stable_sort(island, std::greater(), &Pixel::value);
  const Ellipse whole = Ellipse::Of(island);
  Components components(island);
  const std::vector<Core> cores = FindCores(components, island[0].value, threshold, whole.flux);
  if (cores.size() < 2) return {{std::move(island), whole}};
  return ShareOut(island, components, cores);
}

}  // namespace rbserve
