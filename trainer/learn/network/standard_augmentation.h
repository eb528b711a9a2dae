// How the cnn's training stamps are varied. docs/networks.md lists the changes.
#pragma once

#include "common/base/random.h"
#include "trainer/learn/network/sample.h"

namespace rbserve {

// `other` is any training sample. With `fading`, some come out as a fading source's would be.
void AugmentAsStandard(Sample& sample, const Sample& other, bool fading, Random& random);

}  // namespace rbserve
