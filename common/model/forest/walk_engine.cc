#include "common/model/forest/walk_engine.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace rbserve {
namespace {

// A child's kind is one of the leaves, or kFirstNode.
constexpr int kKindShift = 8;
constexpr int kFeatureShift = 12;

}  // namespace

WalkEngine::WalkEngine(const Forest& forest)
    : features_(forest.features), feature_bits_(std::bit_width<unsigned>(forest.features)) {
  if (!Pack<uint32_t>(forest)) Pack<uint64_t>(forest);
  for (const Tree& tree : forest.trees) cost_ += 6 * std::log2(tree.size() + 1);
}

template <typename Word>
bool WalkEngine::Pack(const Forest& forest) {
  const int jump_shift = kFeatureShift + feature_bits_;
  size_t nodes = kFirstNode;
  for (const Tree& tree : forest.trees) nodes += tree.size();
  std::vector<Word>& words = words_.emplace<std::vector<Word>>(kFirstNode);
  words.reserve(nodes);
  roots_.clear();
  for (const Tree& tree : forest.trees) {
    roots_.push_back(words.size());
    std::vector<const Node*> order = {&tree.back()};
    for (size_t i = 0; i < order.size(); ++i) {
      const Node& node = *order[i];
      const size_t jump = order.size() - i;
      if (std::bit_width(jump) + jump_shift > std::numeric_limits<Word>::digits) return false;
      words.push_back(node.threshold | std::min(node.left, kFirstNode) << kKindShift |
                      std::min(node.right, kFirstNode) << (kKindShift + 2) |
                      Word{node.feature} << kFeatureShift | static_cast<Word>(jump) << jump_shift);
      for (const uint32_t child : {node.left, node.right}) {
        if (child >= kFirstNode) order.push_back(&tree[child - kFirstNode]);
      }
    }
  }
  return true;
}

template <typename Word>
void WalkEngine::Walk(const std::vector<Word>& words, const uint8_t* bins,
                      absl::Span<int> votes) const {
  // Every row passes through a group of trees while that group is in the cache.
  constexpr size_t kGroup = 256;
  const size_t group = votes.size() > 1 ? 64 : kGroup;
  const int jump_shift = kFeatureShift + feature_bits_;
  const Word feature_mask = (Word{1} << feature_bits_) - 1;
  const Word* nodes = words.data();
  std::ranges::fill(votes, 0);
  for (size_t first = 0; first < roots_.size(); first += group) {
    for (size_t row = 0; row < votes.size(); ++row) {
      const uint8_t* row_bins = bins + row * features_;
      std::array<uint32_t, kGroup> walking;
      std::array<Word, kGroup> loaded;
      size_t count = std::min(group, roots_.size() - first);
      std::copy_n(&roots_[first], count, walking.begin());
      uint32_t real = 0;
      while (count > 0) {
        // A pass of its own, so that many cache misses are in flight at once.
        for (size_t i = 0; i < count; ++i) loaded[i] = nodes[walking[i]];
        size_t still = 0;
        for (size_t i = 0; i < count; ++i) {
          const Word word = loaded[i];
          const uint32_t right = row_bins[word >> kFeatureShift & feature_mask] > (word & 0xFF);
          const uint32_t kind = word >> (kKindShift + 2 * right);
          walking[still] = walking[i] + (word >> jump_shift) + (right & word >> (kKindShift + 1));
          still += kind >> 1 & 1;
          real += kind & 1;
        }
        count = still;
      }
      votes[row] += real;
    }
  }
}

void WalkEngine::CountRealVotes(const uint8_t* bins, absl::Span<int> votes) const {
  std::visit([&](const auto& words) { Walk(words, bins, votes); }, words_);
}

}  // namespace rbserve
