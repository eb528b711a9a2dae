// From a frame's name to its detections, in the same way for training and for scanning.
#pragma once

#include <string>

#include "common/formats/frame.h"
#include "common/frames/frame_list.h"
#include "common/sky/detect.h"

namespace rbserve {

struct FrameOptions {
  Calibration calibration;  // Overrides the headers, but not a reference's.
  std::optional<double> reference_saturation;
  // The bits that mask, in place of those that the header names. Those of the reference are the
  // same unless they are given.
  std::optional<MaskBits> mask_bits;
  std::optional<MaskBits> reference_mask_bits;
  float science_threshold = kScienceThreshold;
  float difference_threshold = kDifferenceThreshold;
  int min_area = 5;
};

struct DetectedFrame {
  Frame frame;
  Detections found;
};

// At the threshold for `role`.
absl::StatusOr<DetectedFrame> DetectIn(Frame frame, Plane role, const FrameOptions& options);

// The file that has `role` among `files`, with its masks and the calibration applied. An own mask
// whose bits are unknown stays in the frame. Errors start with the file's name.
absl::StatusOr<DetectedFrame> ReadAndDetect(const FrameFiles& files, Plane role,
                                            const FrameOptions& options);

}  // namespace rbserve
