#include "trainer/learn/grow_tree.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace rbserve {
namespace {

struct Cut {
  float gain = -1;
  int feature = 0;
  int last_left_bin = 0;
};

struct Halves {
  size_t left_size = 0;
  int first_right_bin = 255;
};

class Grower {
 public:
  Grower(const BinnedRows& data, const TreeOptions& options, Random& random)
      : search_(data, options.min_leaf),
        data_(data),
        options_(options),
        random_(random),
        features_(data.features) {
    std::iota(features_.begin(), features_.end(), 0);
  }

  Tree Grow(std::vector<Drawn> sample) {
    spare_.resize(sample.size());
    const uint32_t root = GrowSubtree(absl::MakeSpan(sample), 1);
    if (root < kFirstNode) tree_.push_back({.left = root, .right = root});
    tree_.shrink_to_fit();
    return std::move(tree_);
  }

 private:
  // Returns a leaf, or the node that it appended.
  uint32_t GrowSubtree(absl::Span<Drawn> node, int depth) {
    DrawCounts total;
    for (const Drawn& one : node) {
      total.all += one.draws;
      total.real += one.draws * static_cast<int>(one.real);
    }
    const bool pure = total.real == 0 || total.real == total.all;
    const Cut cut = pure || depth > kMaxTreeDepth ? Cut() : FindCut(node, total);
    if (cut.gain < 0) return total.real > total.all - total.real ? kRealLeaf : kBogusLeaf;

    const Halves halves = Partition(node, cut);
    const uint32_t left = GrowSubtree(node.first(halves.left_size), depth + 1);
    const uint32_t right = GrowSubtree(node.subspan(halves.left_size), depth + 1);
    if (left == right) return left;
    const int midway = (cut.last_left_bin + halves.first_right_bin - 1) / 2;
    tree_.push_back(
        {left, right, static_cast<uint16_t>(cut.feature), static_cast<uint8_t>(midway)});
    return kFirstNode + tree_.size() - 1;
  }

  // A feature that cannot split the node does not use up one of the tries.
  Cut FindCut(absl::Span<const Drawn> node, DrawCounts total) {
    Cut best;
    if (total.all < 2 * options_.min_leaf) return best;
    int tries = options_.features_per_split;
    for (absl::Span<int> rest = absl::MakeSpan(features_); tries > 0 && !rest.empty();) {
      const absl::Span<int> chosen = rest.subspan(0, std::min(tries, CutSearch::kLanes));
      for (size_t i = 0; i < chosen.size(); ++i) {
        std::swap(rest[i], rest[i + Pick(random_, rest.size() - i)]);
      }
      const CutSearch::Cuts cuts = search_.Best(chosen, node, total);
      for (size_t i = 0; i < chosen.size(); ++i) {
        tries -= cuts.gain[i] >= 0;
        if (cuts.gain[i] > best.gain) best = {cuts.gain[i], chosen[i], cuts.last_left_bin[i]};
      }
      rest.remove_prefix(chosen.size());
    }
    return best;
  }

  // Stable, so that memory is read forwards, and with no branch to mispredict.
  Halves Partition(absl::Span<Drawn> node, const Cut& cut) {
    Halves halves;
    size_t right_size = 0;
    for (const Drawn one : node) {
      const int bin = data_.Row(one.row)[cut.feature];
      const int left = bin <= cut.last_left_bin;
      node[halves.left_size] = spare_[right_size] = one;
      halves.left_size += left;
      right_size += 1 - left;
      halves.first_right_bin = std::min(halves.first_right_bin, bin | left << 8);
    }
    std::copy_n(spare_.begin(), right_size, node.begin() + halves.left_size);
    return halves;
  }

  CutSearch search_;
  const BinnedRows& data_;
  const TreeOptions& options_;
  Random& random_;
  std::vector<int> features_;
  std::vector<Drawn> spare_;
  Tree tree_;
};

}  // namespace

Tree GrowTree(const BinnedRows& data, absl::Span<const uint32_t> rows, const TreeOptions& options,
              Random& random) {
  std::vector<uint16_t> draws(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) ++draws[Pick(random, rows.size())];
  std::vector<Drawn> sample;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (draws[i] > 0) sample.push_back({rows[i], draws[i], data.real[rows[i]] != 0});
  }
  return Grower(data, options, random).Grow(std::move(sample));
}

}  // namespace rbserve
