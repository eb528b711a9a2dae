// Numbers that tell a frame or a stamp wherever it turns up. Models store them, so they must never
// change. docs/formats.md gives the rules.
#pragma once

#include <cstdint>

#include "common/image/candidate.h"
#include "common/sky/star_pattern.h"

namespace rbserve {

uint64_t FrameFingerprint(const StarPattern& pattern);

// The same in a stamp of any size, and under any flip or turn. `stamps` are square and centred.
uint64_t StampFingerprint(const Candidate& stamps);

}  // namespace rbserve
