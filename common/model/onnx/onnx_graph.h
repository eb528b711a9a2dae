// ONNX files, and the ways in which one can reach for other files.
#pragma once

#include <filesystem>
#include <string_view>

#include "absl/status/statusor.h"
#include "onnx/onnx_pb.h"

namespace rbserve {

// Refuses a model that would make ONNX Runtime open a file.
absl::StatusOr<onnx::ModelProto> ParseSelfContainedOnnx(std::string_view bytes);

// Brings in the weights that an exporter left in other files, which must lie in the model's folder.
absl::StatusOr<onnx::ModelProto> ReadOnnxWithItsWeights(const std::filesystem::path& path);

}  // namespace rbserve
