// How the built-in model is made.
#pragma once

#include "trainer/learn/train.h"

namespace rbserve {

struct PretrainOptions {
  int telescopes = 6000;
  TrainOptions train{.fpr = 0.03, .settings = {.recipe = "generic"}};
};

// Simulates a set in a hidden folder in `scratch`, and trains on it. The draft keeps no record of
// the rows, which would be most of its size.
absl::StatusOr<Draft> Pretrain(const PretrainOptions& options,
                               const std::filesystem::path& scratch);

}  // namespace rbserve
