#include "common/model/forest/forest_file.h"

#include <algorithm>

#include "common/base/bytes.h"
#include "common/base/status.h"

namespace rbserve {
namespace {

constexpr uint32_t kMagic = 0x31464252;  // "RBF1"

// A child is stored as a leaf's own value, or as this for the subtree that came before.
constexpr uint32_t kSubtree = kFirstNode;

absl::Status Damaged(std::string_view cause) {
  return absl::DataLossError(absl::StrCat("the forest is damaged: ", cause));
}

absl::StatusOr<Tree> DecodeTree(absl::Span<const uint32_t> words, int features) {
  Tree tree;
  tree.reserve(words.size());
  std::vector<uint32_t> orphans;
  for (const uint32_t word : words) {
    Node node{.left = word >> 24 & 15,
              .right = word >> 28,
              .feature = static_cast<uint16_t>(word),
              .threshold = static_cast<uint8_t>(word >> 16)};
    if (node.feature >= features) return Damaged("a node's feature is out of range");
    for (uint32_t* child : {&node.right, &node.left}) {
      if (*child < kSubtree) continue;
      if (*child > kSubtree || orphans.empty()) return Damaged("a node's child is not there");
      *child = orphans.back();
      orphans.pop_back();
    }
    orphans.push_back(kFirstNode + tree.size());
    if (orphans.size() > kMaxTreeDepth) return Damaged("a tree is too deep");
    tree.push_back(node);
  }
  if (orphans.size() != 1) return Damaged("a tree has no single root");
  return tree;
}

}  // namespace

std::string EncodeForest(const Forest& forest) {
  std::vector<uint32_t> words = {kMagic, static_cast<uint32_t>(forest.features),
                                 static_cast<uint32_t>(forest.trees.size())};
  for (const Tree& tree : forest.trees) {
    words.push_back(tree.size());
    for (const Node& node : tree) {
      words.push_back(node.feature | node.threshold << 16 | std::min(node.left, kSubtree) << 24 |
                      std::min(node.right, kSubtree) << 28);
    }
  }
  return std::string(AsBytes(words));
}

absl::StatusOr<Forest> DecodeForest(std::string_view bytes) {
  const std::vector<uint32_t> words = FromBytes<uint32_t>(bytes);
  if (words.size() < 3 || words[0] != kMagic) return Damaged("it does not start with RBF1");
  if (words[1] > 1 << 16 || words[2] == 0) return Damaged("its counts are out of range");
  Forest forest{.features = static_cast<int>(words[1])};
  absl::Span<const uint32_t> rest = absl::MakeSpan(words).subspan(3);
  while (forest.trees.size() < words[2]) {
    if (rest.empty() || rest[0] >= rest.size()) return Damaged("it is cut off");
    RB_ASSIGN_OR_RETURN(forest.trees.emplace_back(),
                        DecodeTree(rest.subspan(1, rest[0]), forest.features));
    rest.remove_prefix(1 + rest[0]);
  }
  if (!rest.empty() || bytes.size() % 4 != 0) return Damaged("bytes follow its last tree");
  return forest;
}

}  // namespace rbserve
