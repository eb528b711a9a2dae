// A 3×3 convolution of stride 1 by Winograd's F(2×2, 3×3) (Lavin & Gray 2016), which takes 16
// multiplications for four pixels in place of 36.
#pragma once

#include <array>

#include "common/model/network/fused_layer.h"

namespace rbserve {

class WinogradLayer {
 public:
  // `direct` is the same layer, on whole panels of channels that lie side by side.
  explicit WinogradLayer(const FusedLayer& direct);

  // Each of `corners` is a 4×4 window, and gives the 2×2 pixels at its output.
  void Run(std::span<const float* const> corners, std::span<float* const> outputs,
           size_t output_y_step) const;

 private:
  std::array<FusedLayer, 16> products_;
  std::vector<float> bias_;
  bool relu_;
  int32_t first_;
  int32_t x_step_;
  int32_t y_step_;
};

}  // namespace rbserve
