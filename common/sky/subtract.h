// PSF-matched subtraction after Alard and Lupton (1998), as HOTPANTS does it.
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "common/sky/align.h"
#include "common/sky/kernel_fit.h"

namespace rbserve {

// A frame with what was measured on it.
struct Exposure {
  const Image& image;
  const Detections& found;
};

// The reference on the science frame's pixels, in its own units and with its own PSF.
Image AlignedReference(const Exposure& reference, const Transform& to_reference, int width,
                       int height);

// A reference, fitted to one science frame. Safe to call from many threads.
class Subtraction {
 public:
  // Fails, with the cause, where no kernel makes the stars cancel.
  static absl::StatusOr<Subtraction> Fit(const Exposure& science, const Exposure& reference,
                                         const Alignment& alignment, int threads = 1);

  enum class Masking {
    kSpoilt,       // All that saturated or missing pixels of either frame reach.
    kMissingOnly,  // Only what `science` lacks.
  };

  // The science frame, or that frame with sources added, less the reference. The result has the
  // science frame's pixels and flux scale, and a sky of 0.
  Image Difference(const Image& science, Masking masking = Masking::kSpoilt) const;

  // What a small image of a source at `position` in the science frame becomes in the difference.
  Image Response(const Image& source, Position position) const;

  const KernelFit& fit() const { return fit_; }
  bool convolves_science() const { return convolves_science_; }
  // A star's counts in the science frame over its counts in the reference.
  double flux_ratio() const { return flux_ratio_; }

 private:
  Subtraction() = default;

  Noise noise_;
  std::optional<double> saturation_;

  KernelFit fit_;
  bool convolves_science_ = false;
  double flux_ratio_ = 1;
  // The share of a saturated peak that the reference must reach to account for it.
  double explained_peak_ = 0;
  MaskedImage matched_;  // The reference as it is taken away, in units of the science's noise.
  Image whitening_;      // Where the science frame is convolved.
};

}  // namespace rbserve
