#include "common/model/network/fused_layer.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "common/model/network/fused_layer.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which includes this file again for each target.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace rbserve::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kPanel = FusedLayer::kPanel;
using Floats = hn::CappedTag<float, kPanel>;
constexpr size_t kLanes = hn::MaxLanes(Floats());

struct Pass {
  const FusedLayer& layer;
  size_t terms;
  std::span<const float* const> corners;
  std::span<float* const> outputs;
};

// kWindows × kVectors sums stay in registers, so each value that is loaded is used several times.
template <size_t kWindows, size_t kVectors>
HWY_NOINLINE void Tile(const Pass& pass, size_t channel, size_t window) {
  const Floats d;
  const size_t panel_size = kPanel * pass.layer.offsets.size();
  const float* weights =
      pass.layer.weights.data() + channel / kPanel * panel_size + channel % kPanel;
  const float* in[kWindows];
  hn::Vec<Floats> sums[kWindows][kVectors];
  HWY_UNROLL(16)
  for (size_t w = 0; w < kWindows; ++w) {
    in[w] = pass.corners[window + w];
    HWY_UNROLL(4)
    for (size_t v = 0; v < kVectors; ++v) {
      sums[w][v] = hn::LoadU(d, &pass.layer.bias[channel + v * kLanes]);
    }
  }
  for (const int32_t offset : std::span(pass.layer.offsets).first(pass.terms)) {
    hn::Vec<Floats> weight[kVectors];
    HWY_UNROLL(4)
    for (size_t v = 0; v < kVectors; ++v) {
      weight[v] = hn::Load(d, weights + v * kLanes / kPanel * panel_size + v * kLanes % kPanel);
    }
    weights += kPanel;
    HWY_UNROLL(16)
    for (size_t w = 0; w < kWindows; ++w) {
      const auto value = hn::Set(d, in[w][offset]);
      HWY_UNROLL(4)
      for (size_t v = 0; v < kVectors; ++v) sums[w][v] = hn::MulAdd(value, weight[v], sums[w][v]);
    }
  }
  // Not Max, which may lose a NaN.
  const auto floor = hn::Set(d, pass.layer.relu ? 0 : -HUGE_VALF);
  HWY_UNROLL(16)
  for (size_t w = 0; w < kWindows; ++w) {
    float* out = pass.outputs[window + w] + channel;
    HWY_UNROLL(4)
    for (size_t v = 0; v < kVectors; ++v) {
      hn::StoreU(hn::IfThenZeroElse(hn::Lt(sums[w][v], floor), sums[w][v]), d, out + v * kLanes);
    }
  }
}

template <size_t kWindows, size_t kVectors>
size_t Strip(const Pass& pass, size_t channel, size_t window = 0) {
  for (; window + kWindows <= pass.corners.size(); window += kWindows) {
    Tile<kWindows, kVectors>(pass, channel, window);
  }
  if constexpr (kWindows > 1) Strip<kWindows / 2, kVectors>(pass, channel, window);
  return kVectors * kLanes;
}

void RunLayer(const FusedLayer& layer, size_t terms, std::span<const float* const> corners,
              std::span<float* const> outputs) {
  const Pass pass{layer, terms, corners, outputs};
  for (size_t channel = 0; channel < layer.channels();) {
    if constexpr (kLanes < kPanel) {
      channel += Strip<6, 2>(pass, channel);  // Of 16 registers.
    } else {
      const size_t left = (layer.channels() - channel) / kPanel;
      channel += left % 4 == 0   ? Strip<6, 4>(pass, channel)
                 : left >= 3     ? Strip<8, 3>(pass, channel)
                 : left % 2 == 0 ? Strip<10, 2>(pass, channel)
                                 : Strip<10, 1>(pass, channel);
    }
  }
}

}  // namespace
}  // namespace rbserve::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rbserve {

HWY_EXPORT(RunLayer);

void RunFusedLayer(const FusedLayer& layer, size_t terms, std::span<const float* const> corners,
                   std::span<float* const> outputs) {
  HWY_DYNAMIC_DISPATCH(RunLayer)(layer, terms, corners, outputs);
}

}  // namespace rbserve
#endif
