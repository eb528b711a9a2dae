// A backbone's ImageNet weights, from a file or from the Hugging Face hub.
#pragma once

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "common/model/network/graph.h"

namespace rbserve {

struct Pretrained {
  Weights weights;  // Just those that the graph needs.
  std::string sha256;
};

// Fails unless the file holds every weight of `graph`.
absl::StatusOr<Pretrained> ReadPretrained(const std::filesystem::path& file, const Graph& graph);

// The same for a model such as "timm/resnet50.a1_in1k", which is downloaded once into a cache.
absl::StatusOr<Pretrained> FetchPretrained(std::string_view hub_model, const Graph& graph);

}  // namespace rbserve
