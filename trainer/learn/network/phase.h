// One stretch of training, from given weights to those of its best epoch.
#pragma once

#include <optional>

#include "trainer/learn/network/calibration.h"
#include "trainer/learn/network/feed.h"

namespace rbserve {

struct Phase {
  std::string name;
  DescentOptions descent;
  size_t batch_size = 64;
  double learning_rate = 1e-3;
  bool one_cycle = false;  // Whether the rate warms up and then falls to 0, or stays as it is.
  int epochs = 100;
  std::optional<int> patience;  // It stops after this many epochs that are no better.
  bool continues = false;  // Whether it starts from trained weights, which may then stay the best.
};

struct PhaseData {
  std::function<std::vector<Example>(int round)> epoch;
  std::vector<Example> validation;
  bool balanced = true;  // Whether an epoch has as much of one class as of the other.
  bool tell_each_epoch = false;
};

struct Checkpoint {
  Weights weights;
  // On the validation rows. Epochs are compared by the loss that it leaves.
  OddsCalibration calibration;
  int epoch = 0;  // 0 if none bettered the weights that it started from.
};

// Trains `graph`, whose input is the output of `feed`. Fails if a loss is not finite.
absl::StatusOr<Checkpoint> RunPhase(const Phase& phase, const Graph& graph, const Weights& start,
                                    Feed& feed, const PhaseData& data);

}  // namespace rbserve
