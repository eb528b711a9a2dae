#pragma once

#include <memory>
#include <span>

#include "common/model/network/device.h"
#include "common/model/network/graph.h"

namespace rbserve {

// A graph with fixed weights. Safe to call from many threads, and each call works on its own.
// LibTorch's faults, such as a GPU's full memory, are thrown.
class Network {
 public:
  // `weights` fit `graph`.
  Network(Graph graph, const Weights& weights, Device device);
  ~Network();

  const Graph& graph() const { return graph_; }

  // The output of each of the inputs in `rows`, one after another.
  std::vector<float> Run(std::span<const float> rows) const;

  // The log odds that each is real.
  std::vector<float> LogOdds(std::span<const float> rows) const;

 private:
  struct State;

  Graph graph_;
  std::unique_ptr<const State> state_;
};

}  // namespace rbserve
