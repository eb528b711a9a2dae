// Things that any survey meets now and then, but that one small set may lack. Planes that a sample
// does not have are passed over.
#pragma once

#include "common/base/random.h"
#include "trainer/learn/network/sample.h"

namespace rbserve {

// These make a real sample bogus. They do nothing to one whose source is too faint to copy.
// A star that lies elsewhere in the reference, as after a failed alignment.
void Misregister(Sample& sample, Random& random);
// The source drawn out into a satellite's trail.
void Trail(Sample& sample, Random& random);

// These keep the label.
// A brighter or a fainter source.
void Rescale(Sample& sample, Random& random);
// The middle of `other`, some way from the centre.
void AddNeighbour(Sample& sample, const Sample& other, Random& random);
// A galaxy in the science and the reference alike.
void AddGalaxy(Sample& sample, Random& random);

}  // namespace rbserve
