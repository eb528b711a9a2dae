#pragma once

#include "absl/status/statusor.h"
#include "onnx/onnx_pb.h"
#include "trainer/import/import_options.h"

namespace rbserve {

struct OnnxInput {
  InputSpec spec;
  Layout layout = Layout::kChannelsFirst;
  std::vector<int64_t> row_shape;  // Less the batch's axis.
};

// The one way in which stamps fit both the graph's input and the options. An error says why there
// is none, or which option would choose among several.
absl::StatusOr<OnnxInput> FitInput(const onnx::GraphProto& graph,
                                   const ImportModelOptions& options);

}  // namespace rbserve
