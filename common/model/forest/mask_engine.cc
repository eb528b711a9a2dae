#include "common/model/forest/mask_engine.h"

#include <algorithm>
#include <array>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "common/model/forest/mask_engine.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which includes this file again for each target.
#include "hwy/aligned_allocator.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace rbserve::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kRows = MaskEngine::kBlockRows;
constexpr size_t kMaskBytes = kRows / 8;

using Bytes = hn::CappedTag<uint8_t, kMaskBytes>;

// From one row after another to one feature after another.
void Transpose(const uint8_t* HWY_RESTRICT bins, size_t rows, size_t features,
               uint8_t* HWY_RESTRICT columns) {
  std::fill_n(columns, features * kRows, 0);
  constexpr size_t kTile = 64;  // Whole cache lines of each column.
  for (size_t first = 0; first < rows; first += kTile) {
    for (size_t feature = 0; feature < features; ++feature) {
      for (size_t row = first; row < std::min(first + kTile, rows); ++row) {
        columns[feature * kRows + row] = bins[row * features + feature];
      }
    }
  }
}

void RunTests(const std::vector<MaskEngine::Test>& tests, const uint8_t* HWY_RESTRICT columns,
              uint8_t* HWY_RESTRICT masks) {
  const Bytes d;
  static_assert(hn::MaxLanes(d) >= 8, "StoreMaskBits must fill whole bytes");
  for (const auto [feature, threshold] : tests) {
    const auto limit = hn::Set(d, threshold);
    const uint8_t* column = columns + feature * kRows;
    for (size_t row = 0; row < kRows; row += hn::Lanes(d)) {
      hn::StoreMaskBits(d, hn::Le(hn::Load(d, column + row), limit), masks + row / 8);
    }
    masks += kMaskBytes;
  }
}

void RunTree(absl::Span<const MaskEngine::Step> steps, const uint8_t* HWY_RESTRICT masks,
             uint8_t* HWY_RESTRICT slots) {
  const Bytes d;
  for (const MaskEngine::Step& step : steps) {
    const uint8_t* goes_left = masks + step.test * kMaskBytes;
    const uint8_t* left = slots + step.left * kMaskBytes;
    const uint8_t* right = slots + step.right * kMaskBytes;
    uint8_t* out = slots + step.out * kMaskBytes;
    for (size_t i = 0; i < kMaskBytes; i += hn::Lanes(d)) {
      hn::Store(hn::BitwiseIfThenElse(hn::Load(d, goes_left + i), hn::Load(d, left + i),
                                      hn::Load(d, right + i)),
                d, out + i);
    }
  }
}

// Adds 1 to the counters of the rows in `mask`. `digits` holds one mask for each binary digit.
void Increment(const uint8_t* HWY_RESTRICT mask, int digit_count, uint8_t* HWY_RESTRICT digits) {
  const Bytes d;
  for (size_t i = 0; i < kMaskBytes; i += hn::Lanes(d)) {
    auto carry = hn::Load(d, mask + i);
    for (int place = 0; place < digit_count; ++place) {
      uint8_t* digit = digits + place * kMaskBytes + i;
      const auto before = hn::Load(d, digit);
      hn::Store(hn::Xor(before, carry), d, digit);
      carry = hn::And(before, carry);
    }
  }
}

void RunBlock(const MaskEngine::Program& program, const uint8_t* bins, absl::Span<int> votes) {
  // StoreMaskBits may write up to eight bytes at its last position.
  const size_t column_bytes = program.features * kRows;
  hwy::AlignedFreeUniquePtr<uint8_t[]> scratch =
      hwy::AllocateAligned<uint8_t>(column_bytes + program.tests.size() * kMaskBytes + 8);
  if (!scratch) throw std::bad_alloc();
  uint8_t* masks = scratch.get() + column_bytes;
  Transpose(bins, votes.size(), program.features, scratch.get());
  RunTests(program.tests, scratch.get(), masks);

  alignas(kMaskBytes) std::array<uint8_t, (kFirstNode + kMaxTreeDepth) * kMaskBytes> slots{};
  alignas(kMaskBytes) std::array<uint8_t, 32 * kMaskBytes> digits{};
  std::fill_n(&slots[kRealLeaf * kMaskBytes], kMaskBytes, 0xFF);
  const int digit_count = std::bit_width(program.tree_sizes.size());
  absl::Span<const MaskEngine::Step> steps = program.steps;
  for (const uint32_t size : program.tree_sizes) {
    RunTree(steps.first(size), masks, slots.data());
    Increment(&slots[kFirstNode * kMaskBytes], digit_count, digits.data());
    steps.remove_prefix(size);
  }

  for (size_t row = 0; row < votes.size(); ++row) {
    votes[row] = 0;
    for (int place = 0; place < digit_count; ++place) {
      votes[row] |= (digits[place * kMaskBytes + row / 8] >> row % 8 & 1) << place;
    }
  }
}

}  // namespace
}  // namespace rbserve::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rbserve {

HWY_EXPORT(RunBlock);

MaskEngine::MaskEngine(const Forest& forest) : program_{.features = forest.features} {
  const auto key = [](const Node& node) { return node.feature * 256 + node.threshold; };
  std::vector<uint32_t> test_of(forest.features * 256);
  for (const Tree& tree : forest.trees) {
    for (const Node& node : tree) test_of[key(node)] = 1;
  }
  // In feature order, so that a column is compared while it is in the nearest cache.
  for (size_t i = 0; i < test_of.size(); ++i) {
    if (test_of[i] == 0) continue;
    test_of[i] = program_.tests.size();
    program_.tests.push_back({static_cast<uint16_t>(i / 256), static_cast<uint8_t>(i % 256)});
  }

  for (const Tree& tree : forest.trees) {
    uint8_t top = kFirstNode;
    const auto pop = [&](uint32_t child) -> uint8_t { return child < kFirstNode ? child : --top; };
    for (const Node& node : tree) {
      const uint8_t right = pop(node.right);
      const uint8_t left = pop(node.left);
      program_.steps.push_back({test_of[key(node)], left, right, top++});
    }
    program_.tree_sizes.push_back(tree.size());
  }
}

void MaskEngine::CountRealVotes(const uint8_t* bins, absl::Span<int> votes) const {
  HWY_DYNAMIC_DISPATCH(RunBlock)(program_, bins, votes);
}

}  // namespace rbserve
#endif
