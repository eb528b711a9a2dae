// A model that was trained elsewhere.
#pragma once

#include "common/model/model.h"
#include "rbserve/v1/manifest.pb.h"

namespace rbserve {

inline constexpr std::string_view kOnnxKind = "onnx";

absl::StatusOr<ModelFiles> EncodeOnnxModel(std::string onnx, const v1::OnnxBinding& binding);

absl::StatusOr<std::unique_ptr<Model>> DecodeOnnxModel(const InputSpec& input,
                                                       const ModelFiles& files);

}  // namespace rbserve
