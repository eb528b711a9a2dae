#pragma once

#include <optional>

#include "common/frames/frame_reader.h"
#include "common/sky/subtract.h"
#include "trainer/simulate/exposure.h"
#include "trainer/simulate/fourier_subtraction.h"

namespace rbserve {

// Aligns one simulated exposure with its reference and subtracts, knowing only their pixels. Where
// that fails, as with under five stars, it makes a ZOGY difference with the true alignment.
class Differencer {
 public:
  // `detected` is what `before` reads.
  static absl::StatusOr<Differencer> Fit(const PipelineTraits& pipeline,
                                         const SimulatedExposure& now,
                                         const SimulatedExposure& before,
                                         const DetectedFrame& detected, Random& random);

  // Of any reading of the exposure.
  Image Difference(const Image& science) const;

  // On the science frame's pixels.
  const Image& reference() const { return reference_; }
  const Transform& to_reference() const { return to_reference_; }
  bool is_ours() const { return ours_.has_value(); }

 private:
  Differencer() = default;

  Transform to_reference_;
  Image reference_;
  bool masks_saturation_ = false;
  std::optional<Subtraction> ours_;
  std::optional<FourierSubtraction> theirs_;
};

}  // namespace rbserve
