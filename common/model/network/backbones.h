// ImageNet networks without their classifiers. Layers have timm's names, so its weights load.
#pragma once

#include <span>
#include <string_view>

#include "common/model/network/graph.h"

namespace rbserve {

struct Backbone {
  std::string_view name;
  std::string_view hub_model;  // Whose weights it starts from by default.
  // Adds the layers from a picture to the last map of features.
  int (*add)(Graph& graph, int picture);
};

std::span<const Backbone> Backbones();

// Null for any other name.
const Backbone* FindBackbone(std::string_view name);

}  // namespace rbserve
