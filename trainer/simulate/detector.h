#pragma once

#include <vector>

#include "trainer/simulate/telescope.h"

namespace rbserve {

// From light to pixels, for one exposure. Its noise is drawn once, so two readings differ only
// where their light does.
class Detector {
 public:
  // For an average of `exposures` frames.
  Detector(const DetectorTraits& traits, double exposures, int size, Random& random);

  // With noise, saturation, any resampling, and masked pixels.
  Image Read(Image light) const;

  Image Resampled(Image image) const;
  // How far that moves a source.
  Position shift() const { return shift_; }

 private:
  void Saturate(Image& image) const;

  DetectorTraits traits_;
  double exposures_;
  Image deviates_;  // Of unit variance. NaN where a pixel is masked.
  Position shift_;
  std::vector<float> taps_x_;
  std::vector<float> taps_y_;
};

}  // namespace rbserve
