// Platt scaling: a straight line from a network's log odds to ones that match the labels.
#pragma once

#include <vector>

#include "common/model/network/weights.h"

namespace rbserve {

struct OddsCalibration {
  // Folds it into the output layer, so that serving needs to know nothing of it.
  void Apply(Weights& weights) const;

  double slope = 0;
  double intercept = 0;
  double loss = 0;  // The mean cross-entropy that is left.
  std::vector<double> row_losses;
};

// `labels` are 1 for real and 0 for bogus, and hold both. `trained_balanced` says that the network
// saw as much of one as of the other. The loss is not finite unless all the log odds are.
OddsCalibration FitCalibration(const std::vector<float>& log_odds, const std::vector<float>& labels,
                               bool trained_balanced);

// Whether `first` has the higher loss on the same rows, by more than twice its standard error.
bool IsClearlyWorse(const OddsCalibration& first, const OddsCalibration& second);

}  // namespace rbserve
