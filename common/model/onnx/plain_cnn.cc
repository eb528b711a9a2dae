#include "common/model/onnx/plain_cnn.h"

#include <algorithm>

#include "common/base/bytes.h"

namespace rbserve {
namespace {

// A node's attributes. Each must be taken, or found to have its default.
class Attributes {
 public:
  explicit Attributes(const onnx::NodeProto& node) {
    for (const onnx::AttributeProto& one : node.attribute()) {
      const bool is_default =
          one.type() == onnx::AttributeProto::FLOAT
              ? (one.name() == "alpha" || one.name() == "beta") && one.f() == 1
              : one.name() == "auto_pad" && (one.s() == "NOTSET" || one.s() == "VALID");
      if (is_default) continue;
      left_[one.name()] = one.type() == onnx::AttributeProto::INT
                              ? Dimensions{one.i()}
                              : Dimensions(one.ints().begin(), one.ints().end());
    }
  }

  Dimensions Take(const std::string& name, const Dimensions& otherwise = {}) {
    const auto taken = left_.extract(name);
    return taken ? taken.mapped() : otherwise;
  }

  bool RestAreDefaults() const {
    const std::map<std::string, Dimensions> defaults = {
        {"axis", {1}},          {"ceil_mode", {0}},     {"dilations", {1, 1}}, {"group", {1}},
        {"pads", {0, 0, 0, 0}}, {"storage_order", {0}}, {"transA", {0}}};
    return std::ranges::includes(defaults, left_);
  }

 private:
  std::map<std::string, Dimensions> left_;
};

class Translation {
 public:
  Translation(const onnx::GraphProto& source, Shape input, bool channels_last)
      : source_(source), cnn_{Graph(input)}, channels_last_(channels_last) {}

  bool Add(const onnx::NodeProto& node) {
    if (cnn_.ends_in_sigmoid || !node.domain().empty() || node.output_size() != 1) return false;
    Attributes attributes(node);
    return AddOperator(node, attributes) && attributes.RestAreDefaults() && graph().Fits();
  }

  std::optional<PlainCnn> Finish() {
    if (!flat_ || graph().output() != Shape{1}) return std::nullopt;
    if (!DescribeMismatch(graph(), cnn_.weights).empty()) return std::nullopt;
    return std::move(cnn_);
  }

 private:
  static constexpr int64_t kLargest = 1 << 16;

  Graph& graph() { return cnn_.graph; }

  bool AddOperator(const onnx::NodeProto& node, Attributes& attributes) {
    const std::string& op = node.op_type();
    if (op == "Relu") return graph().Relu(graph().last()) > 0;
    if (op == "Sigmoid") return cnn_.ends_in_sigmoid = true;
    if (flat_)
      return op == "Gemm" && AddDense(node, attributes.Take("transB", {0}) != Dimensions{0});
    if (op == "Flatten") return flat_ = true;
    if (op == "Transpose") {
      channels_last_ = !channels_last_;
      return attributes.Take("perm") ==
             (channels_last_ ? Dimensions{0, 2, 3, 1} : Dimensions{0, 3, 1, 2});
    }
    if (channels_last_ || (op != "Conv" && op != "MaxPool")) return false;
    Array kernel = Constant(node, 1);
    Dimensions sides = attributes.Take("kernel_shape");
    if (kernel.shape.size() == 4) sides = {kernel.shape[2], kernel.shape[3]};
    const Dimensions strides = attributes.Take("strides", {1, 1});
    if (sides.size() != 2 || strides.size() != 2 || strides[0] != strides[1] ||
        std::min({sides[0], sides[1], strides[0]}) < 1 ||
        std::max({sides[0], sides[1], strides[0]}) > kLargest) {
      return false;
    }
    const Window window(sides[0], sides[1], strides[0], /*padded=*/false);
    if (op == "MaxPool") return graph().MaxPool(graph().last(), window) > 0;
    if (kernel.shape.size() != 4) return false;
    const int channels = kernel.shape[0];
    const std::string name = Keep(std::move(kernel), node);
    return graph().Conv(graph().last(), name, channels, window, /*bias=*/true) > 0;
  }

  bool AddDense(const onnx::NodeProto& node, bool outputs_first) {
    const Array given = Constant(node, 1);
    const Shape in = graph().output();
    if (given.shape.size() != 2 || given.shape[outputs_first] != in.Size()) return false;
    const int64_t outputs = given.shape[!outputs_first];
    const int64_t area = in.height * in.width;
    Array kernel{{outputs, in.Size()}, given.values};
    for (int64_t out = 0; out < outputs; ++out) {
      for (int64_t i = 0; i < in.Size(); ++i) {
        const int64_t theirs = channels_last_ ? i % area * in.channels + i / area : i;
        kernel.values[out * in.Size() + i] =
            given.values[outputs_first ? out * in.Size() + theirs : theirs * outputs + out];
      }
    }
    return graph().Linear(graph().last(), Keep(std::move(kernel), node), outputs) > 0;
  }

  // Stores the next layer's weights, and returns its name.
  std::string Keep(Array kernel, const onnx::NodeProto& node) {
    std::string name = std::to_string(graph().last() + 1);
    const int64_t outputs = kernel.shape[0];
    cnn_.weights[name + ".bias"] =
        node.input_size() > 2 ? Constant(node, 2) : Array{{outputs}, std::vector<float>(outputs)};
    cnn_.weights[name + ".weight"] = std::move(kernel);
    return name;
  }

  // With no shape, unless that input of the node is stored float32.
  Array Constant(const onnx::NodeProto& node, int input) const {
    for (const onnx::TensorProto& tensor : source_.initializer()) {
      if (input >= node.input_size() || tensor.name() != node.input(input)) continue;
      Array array{{tensor.dims().begin(), tensor.dims().end()},
                  FromBytes<float>(tensor.raw_data())};
      if (!tensor.has_raw_data())
        array.values.assign(tensor.float_data().begin(), tensor.float_data().end());
      double count = 1;
      for (const int64_t side : array.shape) count *= side > 0 && side <= kLargest ? side : NAN;
      if (tensor.data_type() == onnx::TensorProto::FLOAT && count == array.values.size())
        return array;
    }
    return {};
  }

  const onnx::GraphProto& source_;
  PlainCnn cnn_;
  bool channels_last_;
  bool flat_ = false;
};

}  // namespace

std::optional<PlainCnn> AsPlainCnn(const onnx::ModelProto& model, const v1::OnnxBinding& binding,
                                   const InputSpec& input) {
  const Shape shape{static_cast<int>(input.Maps()), input.RowSide(), input.RowSide()};
  const Dimensions expected = binding.channels_last()
                                  ? Dimensions{shape.height, shape.width, shape.channels}
                                  : Dimensions{shape.channels, shape.height, shape.width};
  const onnx::GraphProto& graph = model.graph();
  if (graph.input_size() != 1 || !std::ranges::equal(binding.input_shape(), expected))
    return std::nullopt;
  Translation translation(graph, shape, binding.channels_last());
  std::string_view flowing = graph.input(0).name();
  for (const onnx::NodeProto& node : graph.node()) {
    if (node.input().empty() || node.input(0) != flowing || !translation.Add(node))
      return std::nullopt;
    flowing = node.output(0);
  }
  return flowing == binding.output() ? translation.Finish() : std::nullopt;
}

}  // namespace rbserve
