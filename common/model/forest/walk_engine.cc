#include "common/model/forest/walk_engine.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <deque>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "common/model/forest/walk_engine.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which includes this file again for each target.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace rbserve::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int kKindShift = WalkEngine::kKindShift;
constexpr int kFeatureShift = WalkEngine::kFeatureShift;
constexpr size_t kMostWalks = 512;
constexpr size_t kMostLanes = 16;

// Walks of (row, tree) pairs. Each pass over them is short, and has no load that waits for a store.
template <typename Word>
class Walks {
 public:
  void Start(uint32_t root, size_t row) {
    at_[count_] = root;
    row_[count_++] = row;
  }

  bool full() const { return count_ == kMostWalks; }

  void Finish(const WalkEngine::Trees& trees, const Word* nodes, const uint8_t* bins, int* votes) {
    const size_t features = trees.features;
    const Word feature_mask = (Word{1} << trees.feature_bits) - 1;
    size_t reals = 0;
    for (size_t count = std::exchange(count_, 0); count > 0;) {
#pragma GCC unroll 4
      for (size_t i = 0; i < count; ++i) word_[i] = nodes[at_[i]];
#pragma GCC unroll 4
      for (size_t i = 0; i < count; ++i) {
        bin_[i] = bins[row_[i] * features + (word_[i] >> kFeatureShift & feature_mask)];
      }
      count = Step(count, kFeatureShift + trees.feature_bits, reals);
    }
    for (size_t i = 0; i < reals; ++i) ++votes[real_row_[i]];
  }

 private:
  // Returns how many go on.
  size_t Step(size_t count, int jump_shift, size_t& reals) {
    const hn::CappedTag<Word, kMostLanes> d;
    size_t still = 0;
    for (size_t i = 0; i < count; i += hn::Lanes(d)) {
      const auto word = hn::Load(d, &word_[i]);
      const auto row = hn::Load(d, &row_[i]);
      const auto right = hn::Gt(hn::Load(d, &bin_[i]), hn::And(word, hn::Set(d, 0xFF)));
      const auto kind = hn::IfThenElse(right, hn::ShiftRight<kKindShift + 2>(word),
                                       hn::ShiftRight<kKindShift>(word));
      const auto left_is_node = hn::And(hn::ShiftRight<kKindShift + 1>(word), hn::Set(d, 1));
      const auto next = hn::Add(hn::Add(hn::Load(d, &at_[i]), hn::ShiftRightSame(word, jump_shift)),
                                hn::IfThenElseZero(right, left_is_node));
      const auto there = hn::FirstN(d, count - i);
      const auto goes_on = hn::And(there, hn::TestBit(kind, hn::Set(d, kFirstNode)));
      const auto real = hn::And(there, hn::TestBit(kind, hn::Set(d, kRealLeaf)));
      reals += hn::CompressStore(row, real, d, &real_row_[reals]);
      hn::CompressStore(row, goes_on, d, &row_[still]);
      still += hn::CompressStore(next, goes_on, d, &at_[still]);
    }
    return still;
  }

  using Words = std::array<Word, kMostWalks + kMostLanes>;
  alignas(kMostLanes * sizeof(Word)) Words at_{};
  Words row_{};
  Words word_{};
  Words bin_{};
  Words real_row_{};
  size_t count_ = 0;
};

// A tree takes all the rows at once, so that a node comes from memory once for all of them.
template <typename Word>
void WalkAll(const WalkEngine::Trees& trees, const Word* nodes, const uint8_t* bins,
             absl::Span<int> votes) {
  Walks<Word> walks;
  for (const uint32_t root : trees.roots) {
    for (size_t row = 0; row < votes.size(); ++row) {
      walks.Start(root, row);
      if (walks.full()) walks.Finish(trees, nodes, bins, votes.data());
    }
  }
  walks.Finish(trees, nodes, bins, votes.data());
}

void Walk(const WalkEngine::Trees& trees, const uint8_t* bins, absl::Span<int> votes) {
  std::ranges::fill(votes, 0);
  if (const auto* narrow = std::get_if<0>(&trees.words)) {
    WalkAll(trees, narrow->data(), bins, votes);
  } else {
    WalkAll(trees, std::get<1>(trees.words).data(), bins, votes);
  }
}

}  // namespace
}  // namespace rbserve::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rbserve {

HWY_EXPORT(Walk);

WalkEngine::WalkEngine(const Forest& forest)
    : trees_{forest.features, static_cast<int>(std::bit_width<unsigned>(forest.features))} {
  if (!Pack<uint32_t>(forest)) Pack<uint64_t>(forest);
  for (const Tree& tree : forest.trees) cost_ += 6 * std::log2(tree.size() + 1);
}

template <typename Word>
bool WalkEngine::Pack(const Forest& forest) {
  // The nodes of a large tree that are laid out level by level.
  constexpr size_t kTopNodes = 512;
  const int jump_shift = kFeatureShift + trees_.feature_bits;
  std::vector<Word>& words = trees_.words.emplace<std::vector<Word>>();
  words.reserve(CountNodes(forest));
  trees_.roots.clear();
  for (const Tree& tree : forest.trees) {
    trees_.roots.push_back(words.size());
    const size_t by_levels = words.size() + (sizeof(Word) == 4 ? tree.size() : kTopNodes);
    // Nodes that have a place, and whose children have none yet.
    std::deque<std::pair<const Node*, size_t>> waiting = {{&tree.back(), words.size()}};
    words.emplace_back();
    while (!waiting.empty()) {
      const bool on_top = words.size() <= by_levels;
      const auto [node, at] = on_top ? waiting.front() : waiting.back();
      on_top ? waiting.pop_front() : waiting.pop_back();
      const size_t jump = words.size() - at;
      if (std::bit_width(jump) + jump_shift > std::numeric_limits<Word>::digits) return false;
      words[at] = node->threshold | std::min(node->left, kFirstNode) << kKindShift |
                  std::min(node->right, kFirstNode) << (kKindShift + 2) |
                  Word{node->feature} << kFeatureShift | static_cast<Word>(jump) << jump_shift;
      for (const uint32_t child : {node->left, node->right}) {
        if (child < kFirstNode) continue;
        waiting.emplace_back(&tree[child - kFirstNode], words.size());
        words.emplace_back();
      }
    }
  }
  return true;
}

void WalkEngine::CountRealVotes(const uint8_t* bins, absl::Span<int> votes) const {
  HWY_DYNAMIC_DISPATCH(Walk)(trees_, bins, votes);
}

}  // namespace rbserve
#endif
