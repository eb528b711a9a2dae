#include "common/frames/frame_reader.h"

#include "common/base/status.h"
#include "common/image/missing.h"

namespace rbserve {

absl::StatusOr<DetectedFrame> DetectIn(Frame frame, Plane role, const FrameOptions& options) {
  DetectOptions detect{.threshold = options.science_threshold,
                       .min_area = options.min_area,
                       .gain = frame.calibration.gain,
                       .saturation = frame.calibration.saturation};
  if (role == Plane::kDifference) {
    detect.threshold = options.difference_threshold;
    detect.saturation = HUGE_VAL;  // A difference has no ceiling of its own.
  }
  RB_ASSIGN_OR_RETURN(Detections found, Detect(frame.image, detect));
  return DetectedFrame{std::move(frame), std::move(found)};
}

absl::StatusOr<DetectedFrame> ReadAndDetect(const FrameFiles& files, Plane role,
                                            const FrameOptions& options) {
  const bool reference = role == Plane::kReference;
  const std::string& name =
      reference ? files.reference : (role == Plane::kScience ? files.science : files.difference);
  RB_ASSIGN_OR_RETURN(Frame frame, ReadFrame(name, role));
  MarkFlatEdges(frame.image);
  if (const std::string& mask_name = reference ? files.reference_mask : files.mask;
      !mask_name.empty()) {
    RB_ASSIGN_OR_RETURN(const Image mask, About(name, ReadMask(mask_name)));
    RB_RETURN_IF_ERROR(About(name, ApplyMask(mask, frame.image)));
  }
  // A reference is often a stack, or from another telescope.
  const Calibration given =
      reference ? Calibration{.saturation = options.reference_saturation} : options.calibration;
  frame.calibration = given.Or(frame.calibration);
  return About(name, DetectIn(std::move(frame), role, options));
}

}  // namespace rbserve
