// The quick-build paper's section 3.2: sources that were injected and recovered are real, and a
// difference's other detections are bogus.
#pragma once

#include <map>

#include "trainer/sets/frame_set.h"
#include "trainer/sets/injector.h"
#include "trainer/sets/point_sources.h"

namespace rbserve {

struct InjectOptions : FrameSetOptions {
  InjectorOptions sources;
  std::optional<size_t> per_frame;  // By default, in proportion to the frame's area.
  // Bounds on that default, over all the frames. Each frame still gets 100.
  size_t least_in_all = 0;
  size_t most_in_all = SIZE_MAX;
  // Another model's word on a detection. See WithoutPointSources. May be empty.
  LooksReal looks_real;
  bool unmasked = true;   // Adds, as bogus, the detections that the mask hides.
  bool marginal = false;  // Adds, as bogus, detections from under the threshold.
  bool reflect = false;   // Adds each real row's reflection in its diagonal.
};

struct Recovery {
  void Count(const Injection& injection) {
    ++injected;
    recovered += injection.recovered.has_value();
  }

  size_t injected = 0;
  size_t recovered = 0;
};

struct InjectReport {
  Recovery all;
  std::map<Host, Recovery> by_host;
  // By ⌊magnitude⌋ where the zero point is known, and else by ⌊log₂(S/N ÷ 5)⌋.
  std::map<int, Recovery> by_magnitude;
  std::map<int, Recovery> by_snr;
  size_t point_sources = 0;  // Detections that were not taken for bogus.
  Tally written;
  size_t frames = 0;
  size_t frames_left_out = 0;
};

// A frame that is no use is named on standard error and left out.
absl::StatusOr<InjectReport> BuildInjectionSet(const InjectOptions& options);

}  // namespace rbserve
