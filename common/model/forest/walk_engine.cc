#include "common/model/forest/walk_engine.h"

#include <algorithm>
#include <cmath>

namespace rbserve {

WalkEngine::WalkEngine(const Forest& forest) : features_(forest.features), forks_(kFirstNode) {
  for (const Tree& tree : forest.trees) {
    const uint32_t offset = forks_.size() - kFirstNode;
    const auto place = [&](uint32_t child) { return child < kFirstNode ? child : child + offset; };
    for (const Node& node : tree) {
      forks_.push_back({{place(node.left), place(node.right)}, node.feature, node.threshold});
    }
    roots_.push_back(forks_.size() - 1);
    cost_ += 10 * std::log2(tree.size() + 1);
  }
}

void WalkEngine::CountRealVotes(const uint8_t* bins, absl::Span<int> votes) const {
  // Every row passes through a group of trees while that group is in the cache.
  constexpr size_t kGroup = 64;
  std::ranges::fill(votes, 0);
  for (size_t first = 0; first < roots_.size(); first += kGroup) {
    for (size_t row = 0; row < votes.size(); ++row) {
      const uint8_t* row_bins = bins + row * features_;
      std::array<uint32_t, kGroup> walking;
      size_t count = std::min(kGroup, roots_.size() - first);
      std::copy_n(&roots_[first], count, walking.begin());
      int real = 0;
      while (count > 0) {
        for (size_t i = 0; i < count; ++i) {
          const Fork& fork = forks_[walking[i]];
          walking[i] = fork.children[row_bins[fork.feature] > fork.threshold];
        }
        // A pass of its own: a store whose address waits on a cache miss would hold up the loads.
        size_t still = 0;
        for (size_t i = 0; i < count; ++i) {
          const uint32_t next = walking[i];
          walking[still] = next;
          still += next >= kFirstNode;
          real += next == kRealLeaf;
        }
        count = still;
      }
      votes[row] += real;
    }
  }
}

}  // namespace rbserve
