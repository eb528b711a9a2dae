#pragma once

#include <optional>
#include <span>
#include <vector>

#include "common/model/network/fused_layer.h"
#include "common/model/network/graph.h"
#include "common/model/network/winograd.h"

namespace rbserve {

// Runs a small network on the processor, without LibTorch, whose Network is its oracle. A row's
// result is the same to the last bit in any batch. Safe to call from many threads.
class FusedNetwork {
 public:
  // Nothing if the graph has a layer that this cannot run, as the backbones do.
  static std::optional<FusedNetwork> Make(const Graph& graph, const Weights& weights);

  // How many rows go through a layer together, and share its weights while they are in the cache.
  size_t block_rows() const;

  std::vector<float> LogOdds(std::span<const float> rows) const;

 private:
  // Where a layer's output lies, in a row's input or in its scratch memory.
  struct Layout {
    bool is_input = false;
    std::vector<int32_t> channels;  // Of the first pixel.
    int32_t x_step = 0;
    int32_t y_step = 0;
  };
  // A fused layer or, with no weights, a maximum over the offsets.
  struct Step {
    FusedLayer layer;
    bool reads_input = false;
    size_t channels = 0;
    size_t output_y_step = 0;
    // One of each for an output pixel or, with `winograd`, for four.
    std::vector<int32_t> corners;
    std::vector<int32_t> outputs;
    std::optional<WinogradLayer> winograd;
  };

  FusedNetwork() = default;
  Layout AddStep(const Layout& in, const Window& window, const Shape& out, FusedLayer layer);
  void RunBlock(std::span<const float* const> rows, size_t maps, float* scratch) const;

  Shape input_;
  std::vector<Step> steps_;
  size_t scratch_size_ = 0;
  std::vector<int32_t> outputs_;
};

}  // namespace rbserve
