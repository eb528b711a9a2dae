// Hugging Face's format for weights: a header's length, the header as JSON, and then raw arrays.
#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "common/model/network/weights.h"

namespace rbserve {

struct Safetensors {
  Weights weights;
  std::map<std::string, std::string> metadata;
};

std::string EncodeSafetensors(const Safetensors& contents);

// Arrays of any floating type become float32. Others, such as counters, are left out.
absl::StatusOr<Safetensors> DecodeSafetensors(std::string_view bytes);

}  // namespace rbserve
