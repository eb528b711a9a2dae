#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace rbserve {

using Dimensions = std::vector<int64_t>;

struct Array {
  bool operator==(const Array&) const = default;

  Dimensions shape;
  std::vector<float> values;  // With the last dimension fastest.
};

// By PyTorch's names, such as "layer1.0.conv1.weight".
using Weights = std::map<std::string, Array>;

}  // namespace rbserve
