// From a frame's name to its detections, in the same way for training and for scanning.
#pragma once

#include <string>

#include "common/formats/frame.h"
#include "common/sky/detect.h"

namespace rbserve {

struct FrameOptions {
  Calibration calibration;  // Overrides the headers.
  std::string mask;
  float science_threshold = kScienceThreshold;
  float difference_threshold = kDifferenceThreshold;
  int min_area = 5;
};

struct DetectedFrame {
  Frame frame;
  Detections found;
};

// Safe to call from many threads. Errors start with the file's name.
class FrameReader {
 public:
  static absl::StatusOr<FrameReader> Make(FrameOptions options);

  // With the mask and the calibration applied.
  absl::StatusOr<Frame> Read(const std::string& name, Plane role) const;
  absl::StatusOr<DetectedFrame> Detect(const std::string& name, Plane role) const;

 private:
  FrameReader(FrameOptions options, Image mask)
      : options_(std::move(options)), mask_(std::move(mask)) {}

  FrameOptions options_;
  Image mask_;
};

}  // namespace rbserve
