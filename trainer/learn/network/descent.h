// Gradient descent on the cross-entropy. Needs only LibTorch, and throws its faults.
#pragma once

#include <functional>
#include <memory>

#include "common/model/network/device.h"
#include "common/model/network/graph.h"

namespace rbserve {

struct DescentOptions {
  enum class Optimiser { kAdam, kRmsProp };

  Optimiser optimiser = Optimiser::kAdam;
  double weight_decay = 0;  // AdamW's.
  double l2 = 0;            // This times the squares of the first layer's kernel joins the loss.
  double label_smoothing = 0;
  int first_trained = 1;  // The layers before it are frozen.
  bool update_statistics = false;
  // A batch is cut into shards, each for one thread, whose gradients are added in order. So the
  // weights do not depend on the threads, and memory does not grow with the batch.
  size_t shard_rows = 32;
  Device device = Device::kCpu;
  int threads = 1;
  uint64_t seed = 1;
};

struct LabelledRows {
  std::vector<float> inputs;
  std::vector<float> labels;  // 1 for real.
};

class Descent {
 public:
  // Gives rows `first` to `end` - 1 of the batch. Called from many threads at once.
  using Fetch = std::function<LabelledRows(size_t first, size_t end)>;

  // `weights` fit `graph`.
  Descent(Graph graph, const Weights& weights, const DescentOptions& options);
  ~Descent();

  // Learns from one batch, and returns its mean loss.
  double Step(size_t rows, const Fetch& fetch, double learning_rate);

  Weights weights() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace rbserve
