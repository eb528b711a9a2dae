// How the cnn's training stamps are varied. docs/networks.md lists the changes.
#pragma once

#include "common/base/random.h"
#include "trainer/learn/network/training_stamp.h"

namespace rbserve {

struct StandardAugmentation {
  // The share of the real stamps that is misregistered, and the share that is trailed.
  double spoiled = 0.1;
  // Whether some come out as a fading source's would be.
  bool fading = false;
};

// `other` is any training stamp.
void Augment(const StandardAugmentation& options, TrainingStamp& stamp, const TrainingStamp& other,
             Random& random);

}  // namespace rbserve
