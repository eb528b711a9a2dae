#include "common/model/network/network.h"

#include <c10/core/InferenceMode.h>

#include <algorithm>

#include "common/model/network/forward.h"

namespace rbserve {
namespace {

// As many rows as keep a layer's output in a processor's cache, or give a GPU enough to do.
int64_t RowsAtOnce(const Graph& graph, Device device) {
  int64_t largest = 0;
  for (const Layer& layer : graph.layers()) largest = std::max(largest, layer.shape.Size());
  const bool gpu = device == Device::kCuda;
  return std::clamp<int64_t>((gpu ? 1 << 26 : 1 << 20) / largest, 1, gpu ? 4096 : 64);
}

}  // namespace

struct Network::State {
  std::vector<float> Run(const Graph& graph, std::span<const float> rows,
                         at::Tensor (*finish)(const at::Tensor&)) const {
    PrepareThread();
    const c10::InferenceMode no_gradients;
    const size_t step = RowsAtOnce(graph, device) * graph.input().Size();
    std::vector<float> all;
    for (size_t at = 0; at < rows.size(); at += step) {
      const at::Tensor input =
          ToInput(rows.subspan(at, std::min(step, rows.size() - at)), graph.input(), device);
      const std::vector<float> part = ToValues(finish(Forward(graph, tensors, input)));
      all.insert(all.end(), part.begin(), part.end());
    }
    return all;
  }

  Tensors tensors;
  Device device;
};

Network::Network(Graph graph, const Weights& weights, Device device) : graph_(std::move(graph)) {
  PrepareThread();
  state_ = std::make_unique<State>(State{ToTensors(graph_, weights, device), device});
}

Network::~Network() = default;

std::vector<float> Network::Run(std::span<const float> rows) const {
  return state_->Run(graph_, rows, [](const at::Tensor& output) { return output; });
}

std::vector<float> Network::LogOdds(std::span<const float> rows) const {
  return state_->Run(graph_, rows, rbserve::LogOdds);
}

}  // namespace rbserve
