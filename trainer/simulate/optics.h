#pragma once

#include <array>

#include "trainer/simulate/mixture.h"
#include "trainer/simulate/telescope.h"

namespace rbserve {

// One exposure's PSF, which changes across the frame.
class Optics {
 public:
  // `fwhm` is that night's, before any trailing.
  Optics(const OpticsTraits& traits, double fwhm, int size, Random& random);

  double fwhm() const { return fwhm_; }
  Mixture At(Position position) const;
  // Thin, long arms, which only a bright star shows. Their flux is a share of the star's.
  const Mixture& spikes() const { return spikes_; }

 private:
  double fwhm_;
  double size_;
  Mixture central_;
  Mixture spikes_;
  // Of the width and of the two shears: along x, along y, and from the middle outwards.
  std::array<std::array<double, 3>, 3> gradients_{};
};

}  // namespace rbserve
