#pragma once

#include "common/base/random.h"
#include "common/image/candidate.h"

namespace rbserve {

// As a survey that saves pictures does: each plane stretched around its sky, clipped, and rounded
// to 8 bits. Some get a blank border, where the picture ran off its frame.
void SqueezeToBytes(Candidate& stamps, Random& random);

}  // namespace rbserve
