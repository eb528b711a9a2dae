// A backbone's ImageNet weights, from a file or from the Hugging Face hub.
#pragma once

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "common/model/network/backbones.h"

namespace rbserve {

struct Pretrained {
  Weights weights;  // Just those that the graph needs.
  std::string sha256;
};

// Fails unless the file holds every weight of `graph`.
absl::StatusOr<Pretrained> ReadPretrained(const std::filesystem::path& file, const Graph& graph);

// The same for weights that are downloaded once into the hub's cache.
absl::StatusOr<Pretrained> FetchPretrained(const HubWeights& hub, const Graph& graph);

}  // namespace rbserve
