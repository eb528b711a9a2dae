#include "trainer/learn/grow_tree.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <span>
#include <utility>

namespace rbserve {
namespace {

// Two counts in one word, so that one addition keeps both: all draws low, and real ones high.
using Tally = uint64_t;
constexpr uint32_t All(Tally tally) { return static_cast<uint32_t>(tally); }
constexpr uint32_t Real(Tally tally) { return tally >> 32; }

struct Sample {
  uint32_t row;
  Tally draws;
};

struct Cut {
  double purity = -1;  // Rises as the children's Gini impurity falls.
  int feature = 0;
  int threshold = 0;
};

class Grower {
 public:
  Grower(const BinnedRows& data, const TreeOptions& options, Random& random)
      : data_(data), options_(options), random_(random), features_(data.features) {
    std::iota(features_.begin(), features_.end(), 0);
  }

  Tree Grow(std::vector<Sample> samples) {
    const uint32_t root = GrowSubtree(samples, 1);
    if (root < kFirstNode) tree_.push_back({.left = root, .right = root});
    return std::move(tree_);
  }

 private:
  // Returns a leaf, or the node that it appended.
  uint32_t GrowSubtree(std::span<Sample> samples, int depth) {
    Tally total = 0;
    for (const Sample& sample : samples) total += sample.draws;
    const bool pure = Real(total) == 0 || Real(total) == All(total);
    const Cut cut = pure || depth > kMaxTreeDepth ? Cut() : FindCut(samples, total);
    if (cut.purity < 0) return 2 * uint64_t{Real(total)} > All(total) ? kRealLeaf : kBogusLeaf;

    // Stable, so that rows stay in order and the columns are read forwards.
    const uint8_t* column = data_.Column(cut.feature);
    const size_t right_size = std::ranges::stable_partition(samples, [&](const Sample& sample) {
                                return column[sample.row] <= cut.threshold;
                              }).size();
    const uint32_t left = GrowSubtree(samples.first(samples.size() - right_size), depth + 1);
    const uint32_t right = GrowSubtree(samples.last(right_size), depth + 1);
    if (left == right) return left;
    tree_.push_back(
        {left, right, static_cast<uint16_t>(cut.feature), static_cast<uint8_t>(cut.threshold)});
    return kFirstNode + tree_.size() - 1;
  }

  // A feature that cannot split these samples does not use up one of the tries.
  Cut FindCut(std::span<const Sample> samples, Tally total) {
    Cut best;
    if (All(total) < 2U * options_.min_leaf) return best;
    int tried = 0;
    for (size_t i = 0; i < features_.size() && tried < options_.features_per_split; ++i) {
      std::swap(features_[i], features_[i + Pick(random_, features_.size() - i)]);
      const Cut cut = BestCutOn(features_[i], samples, total);
      tried += cut.purity >= 0;
      if (cut.purity > best.purity) best = cut;
    }
    return best;
  }

  Cut BestCutOn(int feature, std::span<const Sample> samples, Tally total) {
    const uint8_t* column = data_.Column(feature);
    // Eight loads and then eight additions, so that no load waits behind the histogram's stores.
    size_t done = 0;
    for (; done + 8 <= samples.size(); done += 8) {
      std::array<uint32_t, 8> bins;
      for (size_t i = 0; i < 8; ++i) bins[i] = column[samples[done + i].row];
      for (size_t i = 0; i < 8; ++i) histogram_[bins[i]] += samples[done + i].draws;
    }
    for (const Sample& sample : samples.subspan(done)) {
      histogram_[column[sample.row]] += sample.draws;
    }

    // Most nodes are small and fill few bins, so only those are visited.
    std::array<uint64_t, 4> occupied{};
    if (samples.size() < 64) {
      for (const Sample& sample : samples) {
        occupied[column[sample.row] / 64] |= uint64_t{1} << column[sample.row] % 64;
      }
    } else {
      for (int word = 0; word < 4; ++word) {
        uint64_t bits = 0;
        for (int bit = 63; bit >= 0; --bit) bits = 2 * bits + (histogram_[64 * word + bit] != 0);
        occupied[word] = bits;
      }
    }

    Cut best{.feature = feature};
    Tally left = 0;
    int previous = 0;
    for (int word = 0; word < 4; ++word) {
      for (uint64_t bits = occupied[word]; bits != 0; bits &= bits - 1) {
        const int bin = 64 * word + std::countr_zero(bits);
        const Tally right = total - left;
        if (std::min(All(left), All(right)) >= static_cast<uint32_t>(options_.min_leaf)) {
          const double purity = 1.0 * Real(left) * Real(left) / All(left) +
                                1.0 * Real(right) * Real(right) / All(right);
          if (purity > best.purity) best = {purity, feature, (previous + bin - 1) / 2};
        }
        left += std::exchange(histogram_[bin], 0);
        previous = bin;
      }
    }
    return best;
  }

  const BinnedRows& data_;
  const TreeOptions& options_;
  Random& random_;
  std::vector<int> features_;
  std::array<Tally, 256> histogram_{};  // All zero between calls.
  Tree tree_;
};

}  // namespace

Tree GrowTree(const BinnedRows& data, absl::Span<const uint32_t> rows, const TreeOptions& options,
              Random& random) {
  std::vector<uint32_t> draws(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) ++draws[Pick(random, rows.size())];
  std::vector<Sample> samples;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Tally count = draws[i];
    if (count > 0) samples.push_back({rows[i], data.real[rows[i]] ? count << 32 | count : count});
  }
  return Grower(data, options, random).Grow(std::move(samples));
}

}  // namespace rbserve
