// A network's layers as plain data: all that is needed to run it, train it and check its weights.
#pragma once

#include <string>
#include <vector>

#include "common/model/network/weights.h"

namespace rbserve {

struct Shape {
  bool operator==(const Shape&) const = default;
  int64_t Size() const { return int64_t{channels} * height * width; }

  int channels = 0;
  int height = 1;
  int width = 1;
};

struct Window {
  int PadY() const { return padded ? height / 2 : 0; }
  int PadX() const { return padded ? width / 2 : 0; }

  int height = 1;
  int width = 1;
  int stride = 1;
  bool padded = true;
};

constexpr Window Padded(int side, int stride = 1) { return {side, side, stride, true}; }
constexpr Window Unpadded(int side, int stride = 1) { return {side, side, stride, false}; }

enum class Op {
  kInput,
  kPicture,
  kMiddle,
  kConv,
  kNorm,
  kRelu,
  kRelu6,
  kMaxPool,
  kAveragePool,
  kGlobalPool,
  kAdd,
  kConcat,
  kDropout,
  kLinear,
};

struct Layer {
  Op op = Op::kInput;
  std::vector<int> inputs;  // Earlier layers.
  Shape shape;              // Of its output.
  std::string name;         // How its weights' names start.
  Window window;
  int groups = 1;
  bool bias = false;
  double epsilon = 0;
  double dropout = 0;
};

// One array that a layer needs.
struct Parameter {
  enum class Role { kKernel, kBias, kScale, kMean, kVariance };

  bool IsStatistic() const { return role == Role::kMean || role == Role::kVariance; }

  std::string name;
  Dimensions shape;
  Role role;
  int layer;
};

// Layer 0 is the input and the last is the output. A function that adds a layer returns its number.
class Graph {
 public:
  explicit Graph(Shape input) : layers_{{.shape = input}} {}

  const std::vector<Layer>& layers() const { return layers_; }
  const Shape& shape(int layer) const { return layers_[layer].shape; }
  int last() const { return static_cast<int>(layers_.size()) - 1; }
  const Shape& input() const { return shape(0); }
  const Shape& output() const { return shape(last()); }

  // Up to three planes as the red, green and blue of a picture with ImageNet's range of values.
  int Picture(int x, int side);
  // The central `side` × `side` pixels.
  int Middle(int x, int side);
  int Conv(int x, const std::string& name, int channels, Window window, bool bias = false);
  int DepthwiseConv(int x, const std::string& name, Window window);
  int BatchNorm(int x, const std::string& name, double epsilon = 1e-5);
  int Relu(int x) { return Append({Op::kRelu, {x}, shape(x)}); }
  int Relu6(int x) { return Append({Op::kRelu6, {x}, shape(x)}); }
  int MaxPool(int x, Window window) { return Append(Sliding(Op::kMaxPool, x, window)); }
  int AveragePool(int x, Window window) { return Append(Sliding(Op::kAveragePool, x, window)); }
  int GlobalPool(int x) { return Append({Op::kGlobalPool, {x}, {shape(x).channels}}); }
  int Add(int x, int y) { return Append({Op::kAdd, {x, y}, shape(x)}); }
  int Concat(const std::vector<int>& inputs);
  int Dropout(int x, double share);
  int Linear(int x, const std::string& name, int outputs);

  // False if the input is so small that a layer is left with no pixel.
  bool Fits() const;
  std::vector<Parameter> Parameters() const;
  // For one row.
  int64_t MultiplyAdds() const;
  // The last layer that reads each layer.
  std::vector<int> LastUses() const;

  // The last layer before `layer` that everything passes through.
  int CutBefore(int layer) const;
  // The layers after `from` and up to `to`, with the output of `from` as input. Both are cuts.
  Graph Slice(int from, int to) const;

 private:
  int Append(Layer layer);
  Layer Sliding(Op op, int x, Window window) const;

  std::vector<Layer> layers_;
};

// What `weights` lack for `graph`, in words. Empty if they fit. They may hold more.
std::string DescribeMismatch(const Graph& graph, const Weights& weights);

// Where training starts from.
Weights RandomWeights(const Graph& graph, uint64_t seed);

}  // namespace rbserve
