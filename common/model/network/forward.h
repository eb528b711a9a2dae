// A graph's layers in LibTorch. Only files that need its tensors include this, as it is slow to
// compile.
#pragma once

#include <ATen/core/Generator.h>
#include <ATen/core/Tensor.h>

#include <optional>
#include <span>

#include "common/model/network/device.h"
#include "common/model/network/graph.h"

namespace rbserve {

using Tensors = std::map<std::string, at::Tensor>;

// Keeps LibTorch's work on the calling thread, because callers share out the cores themselves, and
// in full float32, so that a GPU's scores are the processor's. Call it before any other.
void PrepareThread();

// Copies those that `graph` needs.
Tensors ToTensors(const Graph& graph, const Weights& weights, Device device);

// `rows` holds whole inputs of `shape`, and must outlive the result.
at::Tensor ToInput(std::span<const float> rows, const Shape& shape, Device device);

std::vector<float> ToValues(const at::Tensor& tensor);

struct TrainingPass {
  at::Generator dropout;
  // Whether batch norms use the rows' own statistics, and move their stored ones towards them.
  bool update_statistics = false;
};

// Rows × channels × height × width.
at::Tensor Forward(const Graph& graph, const Tensors& tensors, const at::Tensor& input,
                   const std::optional<TrainingPass>& training = std::nullopt);

// The log odds of "real", from a sigmoid's one output or a softmax's two.
at::Tensor LogOdds(const at::Tensor& output);

}  // namespace rbserve
