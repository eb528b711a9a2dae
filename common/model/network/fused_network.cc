#include "common/model/network/fused_network.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>

#include "common/base/vectorised.h"

namespace rbserve {
namespace {

constexpr size_t kPanel = FusedLayer::kPanel;

size_t InPanels(size_t channels) { return (channels + kPanel - 1) / kPanel * kPanel; }

// Layer `at` is a convolution or a dense one. Leaves `at` on the last layer that it took in.
FusedLayer Fuse(const Graph& graph, const Weights& weights, int& at) {
  const std::vector<int> last_uses = graph.LastUses();
  const auto takes = [&](Op op) {
    const bool follows = last_uses[at] == at + 1 && graph.layers()[at + 1].op == op;
    at += follows;
    return follows;
  };
  const auto values = [&](const char* ending) -> const std::vector<float>& {
    return weights.at(graph.layers()[at].name + ending).values;
  };
  const size_t channels = graph.shape(at).channels;
  const std::vector<float>& kernel = values(".weight");
  std::vector<double> scale(channels, 1);
  FusedLayer fused;
  fused.bias = std::vector<float>(InPanels(channels));
  if (graph.layers()[at].bias) std::ranges::copy(values(".bias"), fused.bias.begin());
  if (takes(Op::kNorm)) {
    for (size_t c = 0; c < channels; ++c) {
      scale[c] =
          values(".weight")[c] / std::sqrt(values(".running_var")[c] + graph.layers()[at].epsilon);
      fused.bias[c] =
          (double{fused.bias[c]} - values(".running_mean")[c]) * scale[c] + values(".bias")[c];
    }
  }
  fused.relu = takes(Op::kRelu);

  const size_t terms = kernel.size() / channels;
  fused.weights.resize(terms * fused.channels());
  for (size_t c = 0; c < channels; ++c) {
    for (size_t term = 0; term < terms; ++term) {
      const float weight = kernel[c * terms + term] * scale[c];
      // A dead unit's weights decay to subnormals, which some processors take 100 times as long
      // over.
      if (std::fpclassify(weight) == FP_SUBNORMAL) continue;
      fused.weights[(c / kPanel * terms + term) * kPanel + c % kPanel] = weight;
    }
  }
  return fused;
}

// Of each layer, the corner that a later one reads. A stride or a pool leaves out the last pixels.
std::vector<Shape> NeededShapes(const Graph& graph) {
  std::vector<Shape> needed;
  for (const Layer& layer : graph.layers()) needed.push_back({layer.shape.channels, 1, 1});
  for (int i = graph.last(); i > 0; --i) {
    const Layer& layer = graph.layers()[i];
    for (const int source : layer.inputs) {
      Shape reads = graph.shape(source);
      if (layer.op != Op::kLinear && layer.op != Op::kMiddle) {
        reads.height = (needed[i].height - 1) * layer.window.stride + layer.window.height;
        reads.width = (needed[i].width - 1) * layer.window.stride + layer.window.width;
      }
      needed[source].height = std::max(needed[source].height, reads.height);
      needed[source].width = std::max(needed[source].width, reads.width);
    }
  }
  return needed;
}

// Less those at the end that are all 0, as the maps of missing pixels mostly are.
RB_VECTORISED size_t MapsInUse(const float* row, const Shape& shape) {
  const size_t half = shape.channels / 2;
  int nonzero = 0;
  for (const float value : std::span(row, shape.Size()).last(half * shape.height * shape.width)) {
    nonzero |= value != 0;
  }
  return nonzero ? shape.channels : shape.channels - half;
}

RB_VECTORISED void Pool(const std::vector<int32_t>& offsets, size_t channels,
                        const std::vector<const float*>& corners,
                        const std::vector<float*>& outputs) {
  for (size_t i = 0; i < corners.size(); ++i) {
    for (size_t first = 0; first < channels; first += kPanel) {
      std::array<float, kPanel> highest;
      std::copy_n(corners[i] + offsets[0] + first, kPanel, highest.begin());
      for (const int32_t offset : offsets) {
        const float* in = corners[i] + offset + first;
#pragma GCC unroll 1
        for (size_t c = 0; c < kPanel; ++c) highest[c] = highest[c] < in[c] ? in[c] : highest[c];
      }
      std::ranges::copy(highest, outputs[i] + first);
    }
  }
}

}  // namespace

FusedNetwork::Layout FusedNetwork::AddStep(const Layout& in, const Window& window, const Shape& out,
                                           FusedLayer layer) {
  // A maximum takes the channels side by side, from the first.
  const size_t maps = layer.weights.empty() ? 1 : in.channels.size();
  for (const int32_t channel : std::span(in.channels).first(maps)) {
    for (int y = 0; y < window.height; ++y) {
      for (int x = 0; x < window.width; ++x) {
        layer.offsets.push_back(channel + y * in.y_step + x * in.x_step);
      }
    }
  }
  const int32_t pixel = InPanels(out.channels);
  Layout layout{false, std::vector<int32_t>(out.channels), pixel, pixel * out.width};
  std::iota(layout.channels.begin(), layout.channels.end(), scratch_size_);
  Step& step = steps_.emplace_back(std::move(layer), in.is_input, pixel, layout.y_step);
  // With fewer channels or pixels, its transforms cost more than it saves.
  if (window.height == 3 && window.width == 3 && window.stride == 1 && !in.is_input && maps >= 32 &&
      maps % kPanel == 0 && std::min(out.height, out.width) >= 4) {
    step.winograd.emplace(step.layer);
  }
  const int tile = step.winograd ? 2 : 1;
  for (int row = 0; row < out.height; row += tile) {
    for (int column = 0; column < out.width; column += tile) {
      const int y = std::min(row, out.height - tile);
      const int x = std::min(column, out.width - tile);
      step.corners.push_back(window.stride * (y * in.y_step + x * in.x_step));
      step.outputs.push_back(scratch_size_ + y * layout.y_step + x * pixel);
    }
  }
  scratch_size_ += out.height * layout.y_step;
  return layout;
}

std::optional<FusedNetwork> FusedNetwork::Make(const Graph& graph, const Weights& weights) {
  FusedNetwork self;
  const Shape& input = self.input_ = graph.input();
  if (graph.output().height * graph.output().width != 1) return std::nullopt;
  std::vector<Layout> layouts(graph.layers().size());
  layouts[0] = {true, {}, 1, input.width};
  for (int c = 0; c < input.channels; ++c)
    layouts[0].channels.push_back(c * input.height * input.width);

  const std::vector<Shape> needed = NeededShapes(graph);
  for (int i = 1; i <= graph.last(); ++i) {
    const Layer& layer = graph.layers()[i];
    const Shape& shape = graph.shape(layer.inputs[0]);
    Layout in = layouts[layer.inputs[0]];
    if (layer.groups != 1 || layer.window.PadX() + layer.window.PadY() > 0) return std::nullopt;
    if (layer.op == Op::kConv || layer.op == Op::kLinear) {
      const Window window =
          layer.op == Op::kConv ? layer.window : Window{shape.height, shape.width};
      FusedLayer fused = Fuse(graph, weights, i);
      in = self.AddStep(in, window, needed[i], std::move(fused));
    } else if (layer.op == Op::kMaxPool && !in.is_input && shape.width > 1) {
      in = self.AddStep(in, layer.window, needed[i], {});
    } else if (layer.op == Op::kMiddle) {
      const int margin = (shape.width - layer.shape.width) / 2;
      for (int32_t& channel : in.channels) channel += margin * (in.x_step + in.y_step);
    } else if (layer.op == Op::kConcat && shape.height * shape.width == 1 && input.width > 1) {
      for (const int other : std::span(layer.inputs).subspan(1)) {
        std::ranges::copy(layouts[other].channels, std::back_inserter(in.channels));
      }
    } else if (layer.op != Op::kDropout &&
               !(layer.op == Op::kMaxPool && shape.height * shape.width == 1)) {
      return std::nullopt;
    }
    layouts[i] = std::move(in);
  }
  if (layouts.back().is_input) return std::nullopt;
  self.outputs_ = layouts.back().channels;
  return self;
}

size_t FusedNetwork::block_rows() const {
  constexpr size_t kCachedFloats = 200'000;
  return std::clamp<size_t>(kCachedFloats / scratch_size_, 1, 8);
}

void FusedNetwork::RunBlock(std::span<const float* const> rows, size_t maps, float* scratch) const {
  std::vector<const float*> corners;
  std::vector<float*> outputs;
  for (const Step& step : steps_) {
    const size_t pixels = step.corners.size();
    corners.resize(rows.size() * pixels);
    outputs.resize(corners.size());
    for (size_t row = 0; row < rows.size(); ++row) {
      float* own = scratch + row * scratch_size_;
      const float* source = step.reads_input ? rows[row] : own;
      for (size_t i = 0; i < pixels; ++i) {
        corners[row * pixels + i] = source + step.corners[i];
        outputs[row * pixels + i] = own + step.outputs[i];
      }
    }
    const std::vector<int32_t>& offsets = step.layer.offsets;
    if (step.winograd) {
      step.winograd->Run(corners, outputs, step.output_y_step);
    } else if (!step.layer.weights.empty()) {
      const size_t terms =
          step.reads_input ? offsets.size() / input_.channels * maps : offsets.size();
      RunFusedLayer(step.layer, terms, corners, outputs);
    } else {
      Pool(offsets, step.channels, corners, outputs);
    }
  }
}

std::vector<float> FusedNetwork::LogOdds(std::span<const float> rows) const {
  const size_t size = input_.Size();
  std::map<size_t, std::vector<const float*>> by_maps;
  for (size_t at = 0; at < rows.size(); at += size) {
    by_maps[MapsInUse(&rows[at], input_)].push_back(&rows[at]);
  }
  std::vector<float> log_odds(rows.size() / size);
  const auto scratch = hwy::AllocateAligned<float>(
      std::clamp<size_t>(log_odds.size(), 1, block_rows()) * scratch_size_);
  if (!scratch) throw std::bad_alloc();
  for (const auto& [maps, alike] : by_maps) {
    for (size_t first = 0; first < alike.size(); first += block_rows()) {
      const auto block =
          std::span(alike).subspan(first, std::min(block_rows(), alike.size() - first));
      RunBlock(block, maps, scratch.get());
      for (size_t row = 0; row < block.size(); ++row) {
        const float* own = scratch.get() + row * scratch_size_;
        log_odds[(block[row] - rows.data()) / size] =
            outputs_.size() == 1 ? own[outputs_[0]] : own[outputs_[1]] - own[outputs_[0]];
      }
    }
  }
  return log_odds;
}

}  // namespace rbserve
