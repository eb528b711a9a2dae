#include "common/model/network/winograd.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "common/model/network/winograd.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which includes this file again for each target.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace rbserve::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, FusedLayer::kPanel>;
using Four = std::array<hn::Vec<Floats>, 4>;

HWY_INLINE Four Forward(const Four& v) {
  return {hn::Sub(v[0], v[2]), hn::Add(v[1], v[2]), hn::Sub(v[2], v[1]), hn::Sub(v[1], v[3])};
}

HWY_INLINE std::array<hn::Vec<Floats>, 2> Back(const Four& v) {
  return {hn::Add(hn::Add(v[0], v[1]), v[2]), hn::Sub(hn::Sub(v[1], v[2]), v[3])};
}

// From a window to its 16 terms, each of `channels`.
void ToTerms(const float* window, size_t x_step, size_t y_step, size_t channels, float* terms) {
  const Floats d;
  for (size_t c = 0; c < channels; c += hn::Lanes(d)) {
    std::array<Four, 4> rows;
    for (size_t y = 0; y < 4; ++y) {
      const float* in = window + y * y_step + c;
      rows[y] = Forward({hn::LoadU(d, in), hn::LoadU(d, in + x_step), hn::LoadU(d, in + 2 * x_step),
                         hn::LoadU(d, in + 3 * x_step)});
    }
    for (size_t x = 0; x < 4; ++x) {
      const Four column = Forward({rows[0][x], rows[1][x], rows[2][x], rows[3][x]});
      for (size_t y = 0; y < 4; ++y) hn::StoreU(column[y], d, terms + (4 * y + x) * channels + c);
    }
  }
}

void ToPixels(const float* products, std::span<const float> bias, bool relu, size_t y_step,
              float* out) {
  const Floats d;
  const size_t channels = bias.size();
  const auto floor = hn::Set(d, relu ? 0 : -HUGE_VALF);
  for (size_t c = 0; c < channels; c += hn::Lanes(d)) {
    std::array<std::array<hn::Vec<Floats>, 2>, 4> rows;
    for (size_t y = 0; y < 4; ++y) {
      const float* in = products + 4 * y * channels + c;
      rows[y] = Back({hn::LoadU(d, in), hn::LoadU(d, in + channels),
                      hn::LoadU(d, in + 2 * channels), hn::LoadU(d, in + 3 * channels)});
    }
    for (size_t x = 0; x < 2; ++x) {
      const auto column = Back({rows[0][x], rows[1][x], rows[2][x], rows[3][x]});
      for (size_t y = 0; y < 2; ++y) {
        const auto sum = hn::Add(column[y], hn::LoadU(d, &bias[c]));
        hn::StoreU(hn::IfThenZeroElse(hn::Lt(sum, floor), sum), d,
                   out + y * y_step + x * channels + c);
      }
    }
  }
}

}  // namespace
}  // namespace rbserve::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rbserve {

HWY_EXPORT(ToTerms);
HWY_EXPORT(ToPixels);

WinogradLayer::WinogradLayer(const FusedLayer& direct)
    : bias_(direct.bias),
      relu_(direct.relu),
      first_(direct.offsets[0]),
      x_step_(direct.offsets[1] - first_),
      y_step_(direct.offsets[3] - first_) {
  constexpr size_t kPanel = FusedLayer::kPanel;
  constexpr std::array<std::array<double, 3>, 4> kSpread = {
      {{1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}}};
  for (size_t term = 0; term < products_.size(); ++term) {
    FusedLayer& product = products_[term];
    product.offsets.resize(direct.offsets.size() / 9);
    std::iota(product.offsets.begin(), product.offsets.end(), term * product.offsets.size());
    product.bias.resize(bias_.size());
    product.weights.resize(direct.weights.size() / 9);
    for (size_t i = 0; i < product.weights.size(); ++i) {
      double weight = 0;
      for (size_t tap = 0; tap < 9; ++tap) {
        weight += kSpread[term / 4][tap / 3] * kSpread[term % 4][tap % 3] *
                  direct.weights[(i / kPanel * 9 + tap) * kPanel + i % kPanel];
      }
      product.weights[i] = weight;
    }
  }
}

void WinogradLayer::Run(std::span<const float* const> corners, std::span<float* const> outputs,
                        size_t output_y_step) const {
  constexpr size_t kGroup = 30;
  const size_t inputs = products_[0].offsets.size();
  const size_t terms_size = 16 * inputs;
  // The extra panel keeps the windows out of each other's place in the cache.
  const size_t stride = terms_size + 16 * bias_.size() + FusedLayer::kPanel;
  const auto scratch = hwy::AllocateAligned<float>(kGroup * stride);
  if (!scratch) throw std::bad_alloc();
  std::array<const float*, kGroup> terms{};
  std::array<float*, kGroup> products{};
  for (size_t first = 0; first < corners.size(); first += kGroup) {
    const size_t count = std::min(kGroup, corners.size() - first);
    for (size_t i = 0; i < count; ++i) {
      terms[i] = &scratch[i * stride];
      HWY_DYNAMIC_DISPATCH(ToTerms)(corners[first + i] + first_, x_step_, y_step_, inputs,
                                    &scratch[i * stride]);
    }
    for (size_t term = 0; term < products_.size(); ++term) {
      for (size_t i = 0; i < count; ++i)
        products[i] = &scratch[i * stride + terms_size + term * bias_.size()];
      RunFusedLayer(products_[term], inputs, std::span(terms).first(count), products);
    }
    for (size_t i = 0; i < count; ++i) {
      HWY_DYNAMIC_DISPATCH(ToPixels)(&scratch[i * stride + terms_size], bias_, relu_, output_y_step,
                                     outputs[first + i]);
    }
  }
}

}  // namespace rbserve
#endif
