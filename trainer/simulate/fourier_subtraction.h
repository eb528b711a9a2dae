// Other pipelines' differences, each with one kernel for the whole frame.
#pragma once

#include <complex>
#include <opencv2/core.hpp>

#include "trainer/simulate/telescope.h"

namespace rbserve {

class FourierSubtraction {
 public:
  struct Side {
    Image psf;  // Of an odd size, centred, and of flux 1.
    double noise = 0;
  };

  // `reference` is on the science frame's pixels and flux scale. Neither frame needs its sky
  // removed. `damping` keeps a division by a PSF finite, and is a share of its flux.
  FourierSubtraction(Method method, const Image& reference, const Side& now, const Side& before,
                     double damping);

  // Missing where either frame is.
  Image Difference(const Image& science) const;

 private:
  Image reference_;
  cv::Size padded_;
  cv::Mat_<std::complex<float>> science_filter_;
  cv::Mat_<std::complex<float>> filtered_reference_;
};

}  // namespace rbserve
