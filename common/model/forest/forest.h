// A random forest over features binned to 8 bits. Its score is the share of trees that vote real,
// and votes are integers, so every engine and every processor gives the same score.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/types/span.h"

namespace rbserve {

// Even steps of 1/95 with 0 in the middle of bin 128. That spans equation 1's whole range on 21×21
// pixels, where no pixel can lie more than 21 sigma from the median.
void BinFeatures(absl::Span<const float> features, uint8_t* bins);

// A node's child is one of these leaves, or kFirstNode plus a node's index.
inline constexpr uint32_t kBogusLeaf = 0;
inline constexpr uint32_t kRealLeaf = 1;
inline constexpr uint32_t kFirstNode = 2;

inline constexpr int kMaxTreeDepth = 200;

struct Node {
  bool operator==(const Node&) const = default;

  uint32_t left = kBogusLeaf;  // Taken where the feature's bin is at most `threshold`.
  uint32_t right = kBogusLeaf;
  uint16_t feature = 0;
  uint8_t threshold = 0;
};

// Never empty. In post-order: the left subtree, the right subtree, and the root last.
using Tree = std::vector<Node>;

struct Forest {
  bool operator==(const Forest&) const = default;

  int features = 0;
  std::vector<Tree> trees;
};

size_t CountNodes(const Forest& forest);

// The plain walk, which defines the right answer for the engines.
int CountRealVotes(const Forest& forest, const uint8_t* bins);

}  // namespace rbserve
