// Tells frames that would teach a model, or tell a user, something false. Errors give the cause.
#pragma once

#include "absl/status/status.h"
#include "common/sky/detect.h"

namespace rbserve {

// Fails if fewer than `needed` stars reach `snr`, as under clouds, or if the frame is a difference.
absl::Status CheckScience(const Detections& science, int needed, double snr);

// For a difference with no science frame to compare: fails if most of its strong sources, of
// either sign, are whole stars and not residuals.
absl::Status CheckDifference(const Detections& difference);

// Fails if the science frame's `stars` are still in the difference, which must be of the same size.
absl::Status CheckSubtraction(const Detections& science, const Detections& difference,
                              const std::vector<Source>& stars);

// Fails if what is left of a star depends on its brightness, as when a frame was stretched. The two
// must have one size and flux scale.
absl::Status CheckLinearity(const Detections& science, const Detections& difference,
                            const std::vector<Source>& stars);

// Fails if more than `most` of the pixels are at the frame's lowest value, and far fewer at the
// next.
absl::Status CheckSkyNotClipped(const Image& frame, double most);

// Fails if the stars cancel in sum but not in shape. The two must have one size and flux scale.
absl::Status CheckResiduals(const Detections& science, const Detections& difference,
                            const std::vector<Source>& stars);

}  // namespace rbserve
