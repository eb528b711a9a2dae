// ImageNet networks without their classifiers. Layers have timm's names, so its weights load.
#pragma once

#include <span>
#include <string_view>

#include "common/model/network/graph.h"

namespace rbserve {

// A model.safetensors on the Hugging Face hub.
struct HubWeights {
  std::string_view repository;  // Empty where the hub has none.
  // Both are empty where the first download is to set them.
  std::string_view commit;
  std::string_view sha256;
};

struct Backbone {
  std::string_view name;
  HubWeights weights;  // What it starts from by default.
  // Adds the layers from a picture to the last map of features.
  int (*add)(Graph& graph, int picture);
};

std::span<const Backbone> Backbones();

// Null for any other name.
const Backbone* FindBackbone(std::string_view name);

}  // namespace rbserve
