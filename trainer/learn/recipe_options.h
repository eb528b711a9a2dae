#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "common/model/network/device.h"
#include "trainer/learn/augmentation.h"
#include "trainer/learn/grow_tree.h"

namespace rbserve {

class Dataset;
struct StoredModel;

enum class BackboneMode { kTransfer, kFineTune };

inline constexpr std::array<std::string_view, 2> kModeNames = {"transfer", "fine-tune"};

inline std::string_view ModeName(BackboneMode mode) { return kModeNames[static_cast<int>(mode)]; }

struct NetworkOptions {
  std::optional<Augmentation> augmentation;
  bool oversample = true;
  std::optional<int> batch_size;
  std::optional<int> epochs;
  std::optional<double> learning_rate;
  // For backbones.
  BackboneMode mode = BackboneMode::kTransfer;
  int input_size = 224;
  std::string weights;  // A file. If empty, the hub's.
};

// Each recipe reads those that concern it, and has its own defaults for those that are absent.
struct RecipeOptions {
  std::string recipe = "cnn";
  std::optional<int> size;
  int trees = 1000;
  bool flips = true;
  TreeOptions tree;
  NetworkOptions network;
  // For fine-tuning. Either may be null, and each outlives the learner.
  const StoredModel* from = nullptr;
  const Dataset* rehearsal = nullptr;
  uint64_t seed = 1;
  int threads = 1;
  Device device = Device::kCpu;
};

}  // namespace rbserve
