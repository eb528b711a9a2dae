#include "common/frames/frame_reader.h"

#include "common/base/status.h"

namespace rbserve {

absl::StatusOr<FrameReader> FrameReader::Make(FrameOptions options) {
  Image mask;
  if (!options.mask.empty()) {
    RB_ASSIGN_OR_RETURN(mask, ReadMask(options.mask));
  }
  return FrameReader(std::move(options), std::move(mask));
}

absl::StatusOr<Frame> FrameReader::Read(const std::string& name, Plane role) const {
  RB_ASSIGN_OR_RETURN(Frame frame, ReadFrame(name, role));
  if (!mask_.empty()) RB_RETURN_IF_ERROR(About(name, ApplyMask(mask_, frame.image)));
  frame.calibration = options_.calibration.Or(frame.calibration);
  return frame;
}

absl::StatusOr<DetectedFrame> FrameReader::Detect(const std::string& name, Plane role) const {
  RB_ASSIGN_OR_RETURN(Frame frame, Read(name, role));
  DetectOptions detect{.threshold = options_.science_threshold,
                       .min_area = options_.min_area,
                       .gain = frame.calibration.gain,
                       .saturation = frame.calibration.saturation};
  if (role == Plane::kDifference) {
    detect.threshold = options_.difference_threshold;
    detect.saturation = HUGE_VAL;  // A difference has no ceiling of its own.
  }
  RB_ASSIGN_OR_RETURN(Detections found, About(name, rbserve::Detect(frame.image, detect)));
  return DetectedFrame{std::move(frame), std::move(found)};
}

}  // namespace rbserve
