#include "common/model/network/forward.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/ops/avg_pool2d.h>
#include <ATen/ops/batch_norm.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/hardtanh.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/max_pool2d.h>
#include <ATen/ops/upsample_bilinear2d.h>

#include <mutex>

namespace rbserve {
namespace {

constexpr double kNormMomentum = 0.1;
// Brings the sky's noise to about 0.4, and a source of 100 sigma to ImageNet's white.
constexpr double kPictureContrast = 0.5;

at::Tensor Place(const at::Tensor& tensor, Device device) {
  const at::Tensor placed = tensor.to(device == Device::kCuda ? at::kCUDA : at::kCPU);
  return placed.dim() == 4 ? placed.contiguous(at::MemoryFormat::ChannelsLast) : placed;
}

at::Tensor Borrow(std::span<const float> values, const Dimensions& shape) {
  return at::from_blob(const_cast<float*>(values.data()), shape);
}

at::Tensor Picture(const at::Tensor& planes, int side) {
  std::vector<at::Tensor> colours = planes.split(1, 1);
  colours.resize(3, at::Tensor(colours.back()));
  const at::Tensor small = at::cat(colours, 1).mul(kPictureContrast);
  return at::upsample_bilinear2d(small.contiguous(at::MemoryFormat::ChannelsLast), {side, side},
                                 /*align_corners=*/false);
}

at::Tensor Apply(const Layer& layer, const std::vector<at::Tensor>& in, const Tensors& tensors,
                 const std::optional<TrainingPass>& training) {
  const auto own = [&](const char* ending) { return tensors.at(layer.name + ending); };
  const at::Tensor& x = in[0];
  const Dimensions window = {layer.window.height, layer.window.width};
  const Dimensions stride(2, layer.window.stride);
  const Dimensions padding = {layer.window.PadY(), layer.window.PadX()};
  switch (layer.op) {
    case Op::kInput:
      break;
    case Op::kPicture:
      return Picture(x, layer.shape.width);
    case Op::kMiddle: {
      const int64_t side = layer.shape.width;
      const int64_t margin = (x.size(3) - side) / 2;
      return x.narrow(2, margin, side)
          .narrow(3, margin, side)
          .contiguous(at::MemoryFormat::ChannelsLast);
    }
    case Op::kConv:
      return at::conv2d(x, own(".weight"), layer.bias ? own(".bias") : at::Tensor(), stride,
                        padding, {1, 1}, layer.groups);
    case Op::kNorm:
      return at::batch_norm(x, own(".weight"), own(".bias"), own(".running_mean"),
                            own(".running_var"), training && training->update_statistics,
                            kNormMomentum, layer.epsilon, /*cudnn_enabled=*/true);
    case Op::kRelu:
      return x.relu();
    case Op::kRelu6:
      return at::hardtanh(x, 0, 6);
    case Op::kMaxPool:
      return at::max_pool2d(x, window, stride, padding);
    case Op::kAveragePool:
      return at::avg_pool2d(x, window, stride, padding);
    case Op::kGlobalPool:
      return x.mean({2, 3}, /*keepdim=*/true);
    case Op::kAdd:
      return x.add(in[1]);
    case Op::kConcat:
      return at::cat(in, 1);
    case Op::kDropout: {
      if (!training) break;
      const double kept = 1 - layer.dropout;
      // Drawn on the processor, so that a seed drops the same units on any device.
      return x.mul(at::empty(x.sizes()).bernoulli_(kept, training->dropout).div_(kept).to(x));
    }
    case Op::kLinear:
      return at::linear(x.flatten(1), own(".weight"), own(".bias")).unsqueeze(2).unsqueeze(3);
  }
  return x;
}

}  // namespace

void PrepareThread() {
  static std::once_flag once;
  std::call_once(once, [] {
    at::set_num_threads(1);
    at::globalContext().setAllowTF32CuDNN(false);
    at::globalContext().setDeterministicCuDNN(true);
  });
  at::internal::lazy_init_num_threads();
}

Tensors ToTensors(const Graph& graph, const Weights& weights, Device device) {
  Tensors tensors;
  for (const Parameter& parameter : graph.Parameters()) {
    const Array& array = weights.at(parameter.name);
    tensors[parameter.name] = Place(Borrow(array.values, array.shape).clone(), device);
  }
  return tensors;
}

at::Tensor ToInput(std::span<const float> rows, const Shape& shape, Device device) {
  const int64_t count = std::ssize(rows) / shape.Size();
  return Place(Borrow(rows, {count, shape.channels, shape.height, shape.width}), device);
}

std::vector<float> ToValues(const at::Tensor& tensor) {
  const at::Tensor plain = tensor.detach().cpu().contiguous();
  return {plain.const_data_ptr<float>(), plain.const_data_ptr<float>() + plain.numel()};
}

at::Tensor Forward(const Graph& graph, const Tensors& tensors, const at::Tensor& input,
                   const std::optional<TrainingPass>& training) {
  const std::vector<int> last_uses = graph.LastUses();
  std::vector<at::Tensor> outputs = {input};
  for (int i = 1; i <= graph.last(); ++i) {
    const Layer& layer = graph.layers()[i];
    std::vector<at::Tensor> in;
    in.reserve(layer.inputs.size());
    for (const int source : layer.inputs) {
      in.push_back(last_uses[source] == i ? std::move(outputs[source]) : outputs[source]);
    }
    outputs.push_back(Apply(layer, in, tensors, training));
  }
  return outputs.back();
}

at::Tensor LogOdds(const at::Tensor& output) {
  const at::Tensor flat = output.flatten(1);
  return flat.size(1) == 1 ? flat.select(1, 0) : flat.select(1, 1).sub(flat.select(1, 0));
}

}  // namespace rbserve
