// What the builders of sets from frames share.
#pragma once

#include <cstdint>

#include "common/base/random.h"
#include "common/frames/subtractor.h"
#include "trainer/sets/set_builder.h"

namespace rbserve {

struct FrameSetOptions {
  FrameListOptions list;
  FrameOptions frames;
  SetOptions set;
  bool keep_point_sources = false;  // As bogus rows. See WithoutPointSources.
  uint64_t seed = 1;
  int threads = 1;
};

// One frame's rows on their way to a builder. For one thread.
class FrameRows {
 public:
  // `found` is the science frame's where there is one: its stars identify the frame.
  FrameRows(SetBuilder& builder, size_t number, const FrameFiles& files, const Detections& found,
            uint64_t seed);

  // Depends on the seed and the frame, and not on the other frames of the run.
  Random& random() { return random_; }

  void Add(SetRow row, float fwhm, absl::FunctionRef<Candidate()> cut);

 private:
  SetBuilder& builder_;
  size_t number_;
  Random random_;
};

// With the position, S/N and magnitude as they were measured.
SetRow MeasuredRow(bool real, const Source& source, const Calibration& calibration,
                   std::string origin);

// A frame under clouds would teach a model little that is true.
absl::Status CheckFitToTrainOn(const FrameFiles& files, const Detections& science);

}  // namespace rbserve
