#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/image/input.h"

namespace rbserve {

enum class Layout { kChannelsFirst, kChannelsLast };

// What is left out comes from the model's shapes, where they tell it.
struct ImportModelOptions {
  std::string file;
  Scaling scaling = Scaling::kNone;
  std::vector<Plane> planes;
  std::optional<int> size;
  std::optional<Layout> layout;
  std::string output;
  std::vector<uint32_t> real_classes;
  bool logits = false;
  float threshold = 0.5;
};

}  // namespace rbserve
