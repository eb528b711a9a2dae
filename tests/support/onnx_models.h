#pragma once

#include <string>

#include "onnx/onnx_pb.h"

namespace rbserve {

// From a graph in ONNX's own text syntax.
onnx::ModelProto OnnxFromText(const std::string& graph);

// Its score is the sigmoid of its input's value number `index`, for an input of N×`shape`.
onnx::ModelProto PickingModel(const std::string& shape, int index);

}  // namespace rbserve
