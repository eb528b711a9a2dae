#include "trainer/import/onnx_input.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "common/base/status.h"
#include "common/image/limits.h"

namespace rbserve {
namespace {

constexpr int kSmallestSide = 4;  // So that a side is never taken for the planes.

// An axis of any length is 0.
using Shape = std::vector<int64_t>;

std::string ShapeText(const Shape& shape) {
  return absl::StrJoin(shape, "×", [](std::string* out, int64_t length) {
    *out += length > 0 ? absl::StrCat(length) : "N";
  });
}

absl::StatusOr<Shape> InputShape(const onnx::GraphProto& graph) {
  std::vector<const onnx::ValueInfoProto*> inputs;
  for (const onnx::ValueInfoProto& input : graph.input()) {
    // Old exporters list the weights too.
    const auto is_it = [&](const auto& weights) { return weights.name() == input.name(); };
    if (std::ranges::none_of(graph.initializer(), is_it)) inputs.push_back(&input);
  }
  if (inputs.size() != 1) {
    return Invalid("it has ", inputs.size(),
                   " inputs, but rbserve has only one to give: the stamps");
  }
  const onnx::TypeProto::Tensor& tensor = inputs[0]->type().tensor_type();
  if (tensor.elem_type() != onnx::TensorProto::FLOAT) {
    return Invalid("its input is of ", onnx::TensorProto::DataType_Name(tensor.elem_type()),
                   ", and not of FLOAT, which is float32");
  }
  if (!tensor.has_shape()) return Shape(4);
  Shape shape;
  for (const auto& axis : tensor.shape().dim())
    shape.push_back(std::max<int64_t>(axis.dim_value(), 0));
  if (shape.size() >= 2 && shape.size() <= 4 && shape[0] > 1) {
    return Invalid("its input is ", ShapeText(shape), ", whose first axis is a fixed batch of ",
                   shape[0], "; export it with a dynamic batch, or with a batch of 1");
  }
  if (shape.size() < 2 || shape.size() > 4) {
    return Invalid("its input is ", ShapeText(shape), ", but it needs 2 to 4 axes, of which the ",
                   "first is the batch and has any length or 1");
  }
  return shape;
}

// Empty where `axes` cannot hold them.
Shape RowShape(size_t axes, int64_t planes, int64_t side, Layout layout) {
  if (axes == 1) return {planes * side * side};
  if (axes == 2) return planes == 1 ? Shape{side, side} : Shape{};
  return layout == Layout::kChannelsLast ? Shape{side, side, planes} : Shape{planes, side, side};
}

std::vector<OnnxInput> AllThatFit(const Shape& declared, const ImportModelOptions& options) {
  std::vector<std::vector<Plane>> plane_lists = {options.planes};
  if (options.planes.empty())
    plane_lists = {{Plane::kDifference}, {kAllPlanes.begin(), kAllPlanes.end()}};
  const auto allows = [](int64_t length, int64_t given) { return length == 0 || length == given; };
  std::vector<OnnxInput> fits;
  for (const std::vector<Plane>& planes : plane_lists) {
    for (int side = options.size.value_or(kSmallestSide);
         side <= options.size.value_or(kMaxStampSide); ++side) {
      for (const Layout layout : {Layout::kChannelsFirst, Layout::kChannelsLast}) {
        const Shape row = RowShape(declared.size(), planes.size(), side, layout);
        if (options.layout.value_or(layout) != layout || !std::ranges::equal(declared, row, allows))
          continue;
        fits.push_back({{planes, side, options.scaling}, layout, row});
        if (planes.size() == 1 && declared.size() < 3) break;  // The layouts are then the same.
      }
    }
  }
  return fits;
}

std::string Wanted(const ImportModelOptions& options) {
  return absl::StrCat(options.planes.empty() ? "1 or 3" : absl::StrCat(options.planes.size()),
                      " square planes of ",
                      options.size ? absl::StrCat(*options.size)
                                   : absl::StrCat(kSmallestSide, " to ", kMaxStampSide),
                      " pixels a side",
                      !options.layout                           ? ""
                      : options.layout == Layout::kChannelsLast ? ", channels last"
                                                                : ", channels first");
}

}  // namespace

absl::StatusOr<OnnxInput> FitInput(const onnx::GraphProto& graph,
                                   const ImportModelOptions& options) {
  RB_ASSIGN_OR_RETURN(const Shape shape, InputShape(graph));
  const std::vector<OnnxInput> fits = AllThatFit({shape.begin() + 1, shape.end()}, options);
  if (fits.size() == 1) return fits[0];
  if (fits.empty()) {
    return Invalid("its input is ", ShapeText(shape), ", which does not fit ", Wanted(options),
                   "; see --planes, --size and --layout");
  }
  std::vector<std::string_view> open;
  const auto note = [&](std::string_view option, auto part) {
    const auto differs = [&](const OnnxInput& fit) { return part(fit) != part(fits[0]); };
    if (std::ranges::any_of(fits, differs)) open.push_back(option);
  };
  note("--planes", [](const OnnxInput& fit) { return fit.spec.planes.size(); });
  note("--size", [](const OnnxInput& fit) { return fit.spec.size; });
  note("--layout", [](const OnnxInput& fit) { return fit.layout; });
  return Invalid("its input is ", ShapeText(shape), ", which does not settle ",
                 absl::StrJoin(open, " and "), "; give that");
}

}  // namespace rbserve
