// Light as a sum of Gaussians, whose convolutions are exact and quick.
#pragma once

#include <vector>

#include "common/image/image.h"

namespace rbserve {

inline constexpr double kFwhmOverSigma = 2.3548;

struct Covariance {
  // `sigma` is the geometric mean over the axes, and `angle` that of the major one from x.
  static Covariance Ellipse(double sigma, double elongation = 1, double angle = 0);

  double xx = 0;
  double xy = 0;
  double yy = 0;
};

struct Gaussian {
  double weight = 1;
  Position offset;
  Covariance covariance;
};

using Mixture = std::vector<Gaussian>;

// `length` pixels of even motion, in steps that a PSF of `fwhm` hides.
Mixture Streak(double length, double angle, double fwhm);

Mixture Convolved(const Mixture& first, const Mixture& second);
Mixture Magnified(Mixture mixture, double factor);
Mixture WithUnitFlux(Mixture mixture);

// Its value at its origin, for a flux of 1.
double CentralValue(const Mixture& mixture);

// Adds each Gaussian out to where it falls below `faintest`.
void Draw(const Mixture& mixture, Position centre, double flux, double faintest, Image& image);

}  // namespace rbserve
