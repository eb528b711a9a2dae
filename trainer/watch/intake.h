// Which frames are usable, and which of those a round trains on and is tried on.
#pragma once

#include <cstdint>
#include <vector>

#include "trainer/sets/frame_set.h"
#include "trainer/watch/ledger.h"

namespace rbserve {

// Subtracts the unknown frames, newest first, until `most` are new, and gives every one a role.
// One that is in `record`, the stable version's, is not new. Names those that are unfit on standard
// error, and returns how many they are.
size_t Examine(const std::vector<Arrival>& frames, size_t most, const std::vector<uint64_t>& record,
               const FrameOptions& options, int threads, Ledger& ledger);

struct Round {
  std::vector<FrameFiles> training;
  std::vector<FrameFiles> held_out;
};

// Gives each new frame its role, and takes up to `most` in all: the new ones, and then the latest
// others. A quarter are held out, and no frame ever changes sides.
Round PlanRound(const std::vector<Arrival>& frames, size_t most, Ledger& ledger);

}  // namespace rbserve
