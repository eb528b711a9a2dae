// What a scan scores: our own detections in the difference, or the rows of a catalogue.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "common/frames/subtractor.h"

namespace rbserve {

struct Target {
  Source source;        // A catalogue's may be off the frame.
  bool is_dip = false;  // `source` then has the flux of the negated difference.
  std::optional<int64_t> number;
};

struct TargetOptions {
  bool negative = false;  // Without it, every target is taken for a peak.
  bool forced = false;    // Without it, a catalogue that fits neither frame is refused.
};

absl::StatusOr<std::vector<Target>> FindTargets(const FrameFiles& files,
                                                const SubtractedFrame& frame,
                                                const FrameOptions& options, TargetOptions wanted);

}  // namespace rbserve
