// How the cnn's training stamps are varied. docs/networks.md lists the changes.
#pragma once

#include "common/base/random.h"
#include "trainer/learn/network/training_stamp.h"

namespace rbserve {

// Each number is a share of the stamps.
struct StandardAugmentation {
  // For where simulated stamps already give neighbours, hosts and faults of every kind.
  static StandardAugmentation Light() {
    return {
        .spoiled = 0, .rescaled = 0, .neighbours = 0, .galaxies = 0, .noisier = 0, .shifted = 0.3};
  }

  double spoiled = 0.1;  // Of the real ones: misregistered, and as many trailed.
  double rescaled = 0.5;
  double neighbours = 0.4;
  double galaxies = 0.25;
  double noisier = 0.2;
  double shifted = 1;
  // Whether some come out as a fading source's would be.
  bool fading = false;
  // Whether the model is told what is missing, and so must learn to do without whole planes too.
  bool masked = false;
};

// `other` is any training stamp.
void Augment(const StandardAugmentation& options, TrainingStamp& stamp, const TrainingStamp& other,
             Random& random);

}  // namespace rbserve
