#include "common/frames/frame_reader.h"

#include <cfloat>

#include "common/base/status.h"
#include "common/formats/fits_images.h"
#include "common/image/bayer.h"
#include "common/image/missing.h"

namespace rbserve {
namespace {

absl::StatusOr<Frame> ReadMasked(const std::string& name, const std::string& mask_name, Plane role,
                                 std::optional<MaskBits> bits) {
  // The user's bits are those of the user's mask, where there is one.
  RB_ASSIGN_OR_RETURN(Frame frame, ReadFrame(name, role, mask_name.empty() ? bits : std::nullopt));
  MarkFlatEdges(frame.image);
  const bool has_stars = role != Plane::kDifference;
  if (!mask_name.empty()) {
    RB_ASSIGN_OR_RETURN(const Mask mask, About(name, ReadMask(mask_name, bits)));
    RB_RETURN_IF_ERROR(
        About(absl::StrCat(name, ": ", mask_name), ApplyMask(mask, has_stars, frame.image)));
    const auto file = [](const std::string& one) {
      return FileIdentity(FitsName::Parse(one).path);
    };
    if (file(mask_name) == file(name)) frame.own_mask.reset();
  }
  if (frame.own_mask && frame.own_mask->bits_are_known) {
    RB_RETURN_IF_ERROR(
        About(name + ": its own mask", ApplyMask(*frame.own_mask, has_stars, frame.image)));
    frame.own_mask.reset();
  }
  return frame;
}

}  // namespace

absl::StatusOr<DetectedFrame> DetectIn(Frame frame, Plane role, const FrameOptions& options) {
  DetectOptions detect{.threshold = options.science_threshold,
                       .min_area = options.min_area,
                       .gain = frame.calibration.gain,
                       .saturation = frame.calibration.saturation,
                       .noise_correlation = frame.is_bayer ? kLuminanceNoiseCorrelation : 1};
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
  const std::optional<MaskBits> bits =
      reference && options.reference_mask_bits ? options.reference_mask_bits : options.mask_bits;
  RB_ASSIGN_OR_RETURN(Frame frame,
                      ReadMasked(name, reference ? files.reference_mask : files.mask, role, bits));
  // A reference is often a stack, or from another telescope.
  const Calibration given =
      reference ? Calibration{.saturation = options.reference_saturation} : options.calibration;
  frame.calibration = given.Or(frame.calibration);
  // Pixels that are clipped at this level hold it as a float32, which may be just below it.
  if (auto& level = frame.calibration.saturation; level && *level < FLT_MAX) {
    level = static_cast<float>(*level);
  }
  if (given.zero_point) frame.zero_point_doubt = {};
  if (frame.is_bayer) {
    frame.image = BayerLuminance(
        frame.image, role == Plane::kDifference ? HUGE_VAL : frame.calibration.saturation);
  }
  return About(name, DetectIn(std::move(frame), role, options));
}

}  // namespace rbserve
