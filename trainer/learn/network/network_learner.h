#pragma once

#include <memory>

#include "common/model/network/architecture.h"
#include "trainer/learn/learner.h"
#include "trainer/learn/network/phase.h"

namespace rbserve {

struct NetworkRecipe {
  Architecture architecture;
  Examples::Options examples;
  Weights pretrained;         // The other weights start at random.
  std::vector<Phase> phases;  // Each starts from the best of the one before.
  std::map<std::string, std::string> settings;
  bool brief_folds = false;  // Whether the models that only give figures get half the epochs.
};

// Its models are calibrated on the validation rows. `data` outlives it.
absl::StatusOr<std::unique_ptr<Learner>> MakeNetworkLearner(const Dataset& data,
                                                            NetworkRecipe recipe, int threads);

}  // namespace rbserve
