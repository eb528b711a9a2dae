#include "tests/support/onnx_models.h"

#include <stdexcept>

#include "absl/strings/substitute.h"
#include "onnx/defs/parser.h"

namespace rbserve {

onnx::ModelProto OnnxFromText(const std::string& graph) {
  onnx::ModelProto model;
  const std::string text = R"(<ir_version: 8, opset_import: ["": 17]> )" + graph;
  const auto status = onnx::OnnxParser::Parse(model, text.c_str());
  if (!status.IsOK()) throw std::runtime_error(status.ErrorMessage());
  return model;
}

onnx::ModelProto PickingModel(const std::string& shape, int index) {
  return OnnxFromText(absl::Substitute(R"(
    pick (float[N, $0] stamps) => (float[N, 1] score) <int64[1] index = {$1}> {
      flat = Flatten(stamps)
      picked = Gather <axis = 1> (flat, index)
      score = Sigmoid(picked)
    })",
                                       shape, index));
}

}  // namespace rbserve
