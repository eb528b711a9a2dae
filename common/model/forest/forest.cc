#include "common/model/forest/forest.h"

#include <algorithm>

namespace rbserve {

void BinFeatures(absl::Span<const float> features, uint8_t* bins) {
  for (size_t i = 0; i < features.size(); ++i) {
    bins[i] = std::clamp(static_cast<int>(features[i] * 95 + 128.5F), 0, 255);
  }
}

size_t CountNodes(const Forest& forest) {
  size_t nodes = 0;
  for (const Tree& tree : forest.trees) nodes += tree.size();
  return nodes;
}

int CountRealVotes(const Forest& forest, const uint8_t* bins) {
  int votes = 0;
  for (const Tree& tree : forest.trees) {
    uint32_t at = kFirstNode + tree.size() - 1;
    while (at >= kFirstNode) {
      const Node& node = tree[at - kFirstNode];
      at = bins[node.feature] <= node.threshold ? node.left : node.right;
    }
    votes += at == kRealLeaf;
  }
  return votes;
}

}  // namespace rbserve
