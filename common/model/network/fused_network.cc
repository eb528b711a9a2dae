#include "common/model/network/fused_network.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace rbserve {
namespace {

constexpr size_t kPanel = FusedLayer::kPanel;
// Rows that go through a layer together. They share its weights, and their scratch fits the cache.
constexpr size_t kBlockRows = 6;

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

// Less those at the end that are all 0, as the maps of missing pixels mostly are.
size_t MapsInUse(const float* row, const Shape& shape) {
  const size_t half = shape.channels / 2;
  int nonzero = 0;
  for (const float value : std::span(row, shape.Size()).last(half * shape.height * shape.width)) {
    nonzero |= value != 0;
  }
  return nonzero ? shape.channels : shape.channels - half;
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
  Step& step = steps_.emplace_back(
      Step{std::move(layer), in.is_input, {}, scratch_size_, InPanels(out.channels)});
  for (int y = 0; y < out.height; ++y) {
    for (int x = 0; x < out.width; ++x) {
      step.corners.push_back(window.stride * (y * in.y_step + x * in.x_step));
    }
  }
  scratch_size_ += step.corners.size() * step.channels;
  const int32_t pixel = step.channels;
  Layout layout{false, std::vector<int32_t>(out.channels), pixel, pixel * out.width};
  std::iota(layout.channels.begin(), layout.channels.end(), step.output);
  return layout;
}

std::optional<FusedNetwork> FusedNetwork::Make(const Graph& graph, const Weights& weights) {
  FusedNetwork self;
  const Shape& input = self.input_ = graph.input();
  std::vector<Layout> layouts(graph.layers().size());
  layouts[0] = {true, {}, 1, input.width};
  for (int c = 0; c < input.channels; ++c)
    layouts[0].channels.push_back(c * input.height * input.width);

  for (int i = 1; i <= graph.last(); ++i) {
    const Layer& layer = graph.layers()[i];
    const Shape& shape = graph.shape(layer.inputs[0]);
    Layout in = layouts[layer.inputs[0]];
    if (layer.groups != 1 || layer.window.PadX() + layer.window.PadY() > 0) return std::nullopt;
    if (layer.op == Op::kConv || layer.op == Op::kLinear) {
      const Window window =
          layer.op == Op::kConv ? layer.window : Window{shape.height, shape.width};
      FusedLayer fused = Fuse(graph, weights, i);
      in = self.AddStep(in, window, layer.shape, std::move(fused));
    } else if (layer.op == Op::kMaxPool && !in.is_input && shape.width > 1) {
      in = self.AddStep(in, layer.window, layer.shape, {});
    } else if (layer.op == Op::kMiddle) {
      const int margin = (shape.width - layer.shape.width) / 2;
      for (int32_t& channel : in.channels) channel += margin * (in.x_step + in.y_step);
    } else if (layer.op == Op::kConcat && shape.height * shape.width == 1 && input.width > 1) {
      for (const int other : std::span(layer.inputs).subspan(1)) {
        std::ranges::copy(layouts[other].channels, std::back_inserter(in.channels));
      }
    } else if (layer.op != Op::kDropout && !(layer.op == Op::kMaxPool && shape.width == 1)) {
      return std::nullopt;
    }
    layouts[i] = std::move(in);
  }
  self.outputs_ = layouts.back().channels;
  return self;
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
        outputs[row * pixels + i] = own + step.output + i * step.channels;
      }
    }
    const std::vector<int32_t>& offsets = step.layer.offsets;
    if (!step.layer.weights.empty()) {
      const size_t terms =
          step.reads_input ? offsets.size() / input_.channels * maps : offsets.size();
      RunFusedLayer(step.layer, terms, corners, outputs);
      continue;
    }
    for (size_t i = 0; i < corners.size(); ++i) {
      float* out = outputs[i];
      std::copy_n(corners[i] + offsets[0], step.channels, out);
      for (const int32_t offset : offsets) {
        std::transform(out, out + step.channels, corners[i] + offset, out,
                       [](float a, float b) { return std::max(a, b); });
      }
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
      std::clamp<size_t>(log_odds.size(), 1, kBlockRows) * scratch_size_);
  if (!scratch) throw std::bad_alloc();
  for (const auto& [maps, alike] : by_maps) {
    for (size_t first = 0; first < alike.size(); first += kBlockRows) {
      const auto block =
          std::span(alike).subspan(first, std::min(kBlockRows, alike.size() - first));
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
