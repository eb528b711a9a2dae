#include "common/model/network/graph.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/base/random.h"

namespace rbserve {
namespace {

int64_t Count(const Dimensions& shape) {
  return std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

std::string Text(const Dimensions& shape) {
  std::string text;
  for (const int64_t side : shape) text += (text.empty() ? "" : "×") + std::to_string(side);
  return text;
}

}  // namespace

int Graph::Append(Layer layer) {
  layers_.push_back(std::move(layer));
  return last();
}

Layer Graph::Sliding(Op op, int x, Window window) const {
  const auto places = [&](int side, int span, int pad) {
    return side == 0 || side + 2 * pad < span ? 0 : (side + 2 * pad - span) / window.stride + 1;
  };
  const Shape& in = shape(x);
  return {.op = op,
          .inputs = {x},
          .shape = {in.channels, places(in.height, window.height, window.PadY()),
                    places(in.width, window.width, window.PadX())},
          .window = window};
}

int Graph::Picture(int x, int side) { return Append({Op::kPicture, {x}, {3, side, side}}); }

int Graph::Middle(int x, int side) {
  const int kept = side <= shape(x).width ? side : 0;
  return Append({Op::kMiddle, {x}, {shape(x).channels, kept, kept}});
}

int Graph::Conv(int x, const std::string& name, int channels, Window window, bool bias) {
  Layer layer = Sliding(Op::kConv, x, window);
  layer.shape.channels = channels;
  layer.name = name;
  layer.bias = bias;
  return Append(std::move(layer));
}

int Graph::DepthwiseConv(int x, const std::string& name, Window window) {
  const int layer = Conv(x, name, shape(x).channels, window);
  layers_[layer].groups = shape(x).channels;
  return layer;
}

int Graph::BatchNorm(int x, const std::string& name, double epsilon) {
  return Append(
      {.op = Op::kNorm, .inputs = {x}, .shape = shape(x), .name = name, .epsilon = epsilon});
}

int Graph::Concat(const std::vector<int>& inputs) {
  Shape all = shape(inputs[0]);
  for (size_t i = 1; i < inputs.size(); ++i) all.channels += shape(inputs[i]).channels;
  return Append({Op::kConcat, inputs, all});
}

int Graph::Dropout(int x, double share) {
  return Append({.op = Op::kDropout, .inputs = {x}, .shape = shape(x), .dropout = share});
}

int Graph::Linear(int x, const std::string& name, int outputs) {
  return Append({.op = Op::kLinear, .inputs = {x}, .shape = {outputs}, .name = name, .bias = true});
}

bool Graph::Fits() const {
  return std::ranges::all_of(layers_, [](const Layer& layer) { return layer.shape.Size() > 0; });
}

std::vector<Parameter> Graph::Parameters() const {
  using Role = Parameter::Role;
  std::vector<Parameter> all;
  for (int i = 1; i <= last(); ++i) {
    const Layer& layer = layers_[i];
    const Shape& in = shape(layer.inputs[0]);
    const auto add = [&](const char* ending, Role role, Dimensions dimensions = {}) {
      dimensions.insert(dimensions.begin(), layer.shape.channels);
      all.push_back({layer.name + ending, std::move(dimensions), role, i});
    };
    if (layer.op == Op::kConv) {
      add(".weight", Role::kKernel,
          {in.channels / layer.groups, layer.window.height, layer.window.width});
    }
    if (layer.op == Op::kLinear) add(".weight", Role::kKernel, {in.Size()});
    if (layer.op == Op::kNorm) {
      add(".weight", Role::kScale);
      add(".running_mean", Role::kMean);
      add(".running_var", Role::kVariance);
    }
    if (layer.bias || layer.op == Op::kNorm) add(".bias", Role::kBias);
  }
  return all;
}

int64_t Graph::MultiplyAdds() const {
  int64_t total = 0;
  for (const Parameter& parameter : Parameters()) {
    if (parameter.role != Parameter::Role::kKernel) continue;
    total += Count(parameter.shape) * shape(parameter.layer).height * shape(parameter.layer).width;
  }
  return total;
}

std::vector<int> Graph::LastUses() const {
  std::vector<int> uses(layers_.size());
  for (int i = 1; i <= last(); ++i) {
    for (const int input : layers_[i].inputs) uses[input] = i;
  }
  return uses;
}

int Graph::CutBefore(int layer) const {
  const std::vector<int> uses = LastUses();
  int cut = 0;
  for (int i = 0, reach = 0; i < layer; reach = std::max(reach, uses[i++])) {
    if (reach <= i) cut = i;
  }
  return cut;
}

Graph Graph::Slice(int from, int to) const {
  Graph slice(shape(from));
  for (int i = from + 1; i <= to; ++i) {
    Layer layer = layers_[i];
    for (int& input : layer.inputs) input -= from;
    slice.Append(std::move(layer));
  }
  return slice;
}

std::string DescribeMismatch(const Graph& graph, const Weights& weights) {
  for (const Parameter& parameter : graph.Parameters()) {
    const auto found = weights.find(parameter.name);
    if (found == weights.end()) return "there is no " + parameter.name;
    const Array& array = found->second;
    if (array.shape != parameter.shape) {
      return parameter.name + " is " + Text(array.shape) + ", not " + Text(parameter.shape);
    }
    if (!std::ranges::all_of(array.values, [](float value) { return std::isfinite(value); })) {
      return parameter.name + " holds a value that is not finite";
    }
  }
  return "";
}

Weights RandomWeights(const Graph& graph, uint64_t seed) {
  using Role = Parameter::Role;
  Random random = MakeRandom(seed);
  Weights weights;
  for (const auto& [name, shape, role, layer] : graph.Parameters()) {
    std::vector<float> values(Count(shape), role == Role::kScale || role == Role::kVariance);
    if (role == Role::kKernel) {
      const double bound = std::sqrt(1.0 * shape[0] / values.size());
      for (float& value : values) value = Uniform(random, -bound, bound);
    }
    weights[name] = {shape, std::move(values)};
  }
  return weights;
}

}  // namespace rbserve
