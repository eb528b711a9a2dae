// Things that any survey meets now and then, but that one small set may lack. Planes that a stamp
// does not have are passed over.
#pragma once

#include "common/base/random.h"
#include "trainer/learn/network/training_stamp.h"

namespace rbserve {

// These make a real stamp bogus. They do nothing to one whose source is too faint to copy.
// A star that lies elsewhere in the reference, as after a failed alignment.
void Misregister(TrainingStamp& stamp, Random& random);
// The source drawn out into a satellite's trail.
void Trail(TrainingStamp& stamp, Random& random);

// These keep the label.
// A brighter or a fainter source.
void Rescale(TrainingStamp& stamp, Random& random);
// The middle of `other`, some way from the centre.
void AddNeighbour(TrainingStamp& stamp, const TrainingStamp& other, Random& random);
// A galaxy in the science and the reference alike.
void AddGalaxy(TrainingStamp& stamp, Random& random);

}  // namespace rbserve
