#pragma once

#include <optional>

#include "common/image/input.h"
#include "common/model/network/graph.h"
#include "onnx/onnx_pb.h"
#include "rbserve/v1/manifest.pb.h"

namespace rbserve {

// An imported model in our own terms, for which there is a faster engine.
struct PlainCnn {
  Graph graph;
  Weights weights;
  bool ends_in_sigmoid = false;
};

// Nothing unless `model` is one chain of unpadded convolutions, ReLUs, maximum pools and dense
// layers, as braai is, with a single output. Any operator or attribute that is not known here means
// nothing.
std::optional<PlainCnn> AsPlainCnn(const onnx::ModelProto& model, const v1::OnnxBinding& binding,
                                   const InputSpec& input);

}  // namespace rbserve
