// A convolution or a dense layer, with its batch norm and its ReLU, as one pass in Highway.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "hwy/aligned_allocator.h"

namespace rbserve {

struct FusedLayer {
  // Output channels are padded to whole panels.
  static constexpr size_t kPanel = 16;

  size_t channels() const { return bias.size(); }

  // Where each term's input lies, from its window's corner.
  std::vector<int32_t> offsets;
  // Panel by panel, then term by term.
  hwy::AlignedVector<float> weights;
  std::vector<float> bias;
  bool relu = false;
};

// For each window, writes the layer's channels from its first `terms` terms. Every sum is taken in
// the same order, so a window's result does not depend on the others.
void RunFusedLayer(const FusedLayer& layer, size_t terms, std::span<const float* const> corners,
                   std::span<float* const> outputs);

}  // namespace rbserve
