// A training set from many simulated telescopes, each of which is a group.
#pragma once

#include "trainer/sets/set_builder.h"

namespace rbserve {

struct SimulatedSetOptions {
  SetOptions set;
  int telescopes = 100;
  uint64_t seed = 1;
  int threads = 1;
  // No other set has these telescopes, whatever its seed, so any is a fair test of that model.
  bool for_pretraining = false;
};

absl::StatusOr<Tally> BuildSimulatedSet(const SimulatedSetOptions& options);

}  // namespace rbserve
