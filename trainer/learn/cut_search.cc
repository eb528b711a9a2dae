#include "trainer/learn/cut_search.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "trainer/learn/cut_search.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which includes this file again for each target.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace rbserve::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kLanes = CutSearch::kLanes;
using Floats = hn::CappedTag<float, kLanes>;
using Ints = hn::RebindToSigned<Floats>;
using Shorts = hn::CappedTag<int16_t, kLanes>;

// Up to here it is quicker to compare every pair of rows than to sweep the histograms. Both counts
// of draws must then fit in a byte.
constexpr size_t kSmallNode = 64;
constexpr int kSmallDraws = 255;

// The best cuts so far, for one vector of features.
class BestSoFar {
 public:
  BestSoFar(DrawCounts total, int min_leaf)
      : all_(total.all), real_(total.real), min_leaf_(min_leaf) {}

  void Consider(hn::Vec<Ints> bin, hn::Vec<Ints> left_all, hn::Vec<Ints> left_real) {
    const Floats d;
    const auto left = hn::ConvertTo(d, left_all);
    const auto right = hn::Sub(hn::Set(d, all_), left);
    const auto surplus = hn::Sub(hn::Mul(hn::ConvertTo(d, left_real), hn::Set(d, all_)),
                                 hn::Mul(left, hn::Set(d, real_)));
    const auto gain = hn::Div(hn::Mul(surplus, surplus), hn::Mul(left, right));
    const auto better =
        hn::And(hn::Ge(hn::Min(left, right), hn::Set(d, min_leaf_)), hn::Gt(gain, gain_));
    gain_ = hn::IfThenElse(better, gain, gain_);
    bin_ = hn::IfThenElse(hn::RebindMask(Ints(), better), bin, bin_);
  }

  void Store(CutSearch::Cuts& cuts, size_t lane) const {
    hn::StoreU(gain_, Floats(), &cuts.gain[lane]);
    hn::StoreU(bin_, Ints(), &cuts.last_left_bin[lane]);
  }

 private:
  float all_;
  float real_;
  float min_leaf_;
  hn::Vec<Floats> gain_ = hn::Set(Floats(), -1);
  hn::Vec<Ints> bin_ = hn::Zero(Ints());
};

CutSearch::Cuts ByPairs(const BinnedRows& data, absl::Span<const int> features,
                        absl::Span<const Drawn> node, const BestSoFar& none) {
  alignas(64) std::array<CutSearch::Lanes<int16_t>, kSmallNode> bins;
  std::array<int16_t, kSmallNode> draws;  // All in the low byte, and real ones in the high.
  for (size_t i = 0; i < node.size(); ++i) {
    const uint8_t* row = data.Row(node[i].row);
    bins[i].fill(0);
    for (size_t lane = 0; lane < features.size(); ++lane) bins[i][lane] = row[features[lane]];
    draws[i] = node[i].draws * (node[i].real ? 257 : 1);
  }

  alignas(64) std::array<CutSearch::Lanes<int16_t>, kSmallNode> lefts;
  const Shorts shorts;
  for (size_t lane = 0; lane < features.size(); lane += hn::Lanes(shorts)) {
    for (size_t cut = 0; cut < node.size(); ++cut) {
      const auto next = hn::Add(hn::Load(shorts, &bins[cut][lane]), hn::Set(shorts, 1));
      auto left = hn::Zero(shorts);
      for (size_t i = 0; i < node.size(); ++i) {
        const auto goes_left = hn::Lt(hn::Load(shorts, &bins[i][lane]), next);
        left = hn::Add(left, hn::IfThenElseZero(goes_left, hn::Set(shorts, draws[i])));
      }
      hn::Store(left, shorts, &lefts[cut][lane]);
    }
  }

  CutSearch::Cuts cuts;
  const Ints d;
  const hn::Rebind<int16_t, Ints> narrow;
  const auto byte = hn::Set(d, 0xFF);
  for (size_t lane = 0; lane < features.size(); lane += hn::Lanes(d)) {
    BestSoFar best = none;
    for (size_t cut = 0; cut < node.size(); ++cut) {
      const auto left = hn::PromoteTo(d, hn::Load(narrow, &lefts[cut][lane]));
      best.Consider(hn::PromoteTo(d, hn::Load(narrow, &bins[cut][lane])), hn::And(left, byte),
                    hn::And(hn::ShiftRight<8>(left), byte));
    }
    best.Store(cuts, lane);
  }
  return cuts;
}

CutSearch::Cuts ByHistograms(const BinnedRows& data, absl::Span<const int> features,
                             absl::Span<const Drawn> node, const BestSoFar& none,
                             CutSearch::Histograms& histograms) {
  constexpr size_t kAhead = 4;
  for (size_t i = 0; i < node.size(); ++i) {
    const uint8_t* later = data.Row(node[std::min(i + kAhead, node.size() - 1)].row);
    for (int line = 0; line < data.features; line += 64) __builtin_prefetch(later + line);
    const auto [number, draws, real] = node[i];
    const uint8_t* row = data.Row(number);
    auto& histogram = histograms[real];
#pragma GCC unroll 8
    for (size_t lane = 0; lane < features.size(); ++lane) {
      histogram[row[features[lane]]][lane] += draws;
    }
  }

  CutSearch::Cuts cuts;
  const Ints d;
  for (size_t lane = 0; lane < features.size(); lane += hn::Lanes(d)) {
    BestSoFar best = none;
    auto bogus = hn::Zero(d);
    auto real = hn::Zero(d);
    for (int bin = 0; bin < 256; ++bin) {
      bogus = hn::Add(bogus, hn::Load(d, &histograms[0][bin][lane]));
      real = hn::Add(real, hn::Load(d, &histograms[1][bin][lane]));
      for (auto& histogram : histograms) hn::Store(hn::Zero(d), d, &histogram[bin][lane]);
      best.Consider(hn::Set(d, bin), hn::Add(bogus, real), real);
    }
    best.Store(cuts, lane);
  }
  return cuts;
}

CutSearch::Cuts Search(const BinnedRows& data, absl::Span<const int> features,
                       absl::Span<const Drawn> node, DrawCounts total, int min_leaf,
                       CutSearch::Histograms& histograms) {
  const BestSoFar none(total, min_leaf);
  return node.size() <= kSmallNode && total.all <= kSmallDraws
             ? ByPairs(data, features, node, none)
             : ByHistograms(data, features, node, none, histograms);
}

}  // namespace
}  // namespace rbserve::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rbserve {

HWY_EXPORT(Search);

CutSearch::Cuts CutSearch::Best(absl::Span<const int> features, absl::Span<const Drawn> node,
                                DrawCounts total) {
  return HWY_DYNAMIC_DISPATCH(Search)(data_, features, node, total, min_leaf_, histograms_);
}

}  // namespace rbserve
#endif
