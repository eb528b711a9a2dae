// The kernel that turns one frame's PSF and flux scale into another's, and that varies over the
// frame as a polynomial (Alard 2000).
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "common/sky/masked_image.h"
#include "common/sky/polynomial.h"

namespace rbserve {

struct MatchingKernel {
  Image At(Position at) const;

  int radius = 0;
  int order = 0;
  Box box;
  std::vector<Image> terms;  // One for each term of the polynomial.
};

struct KernelFit {
  MatchingKernel kernel;
  int stars_used = 0;
  int stars_rejected = 0;
  // The median square of a residual, in units of the noise.
  double chi2 = 0;
};

struct KernelProblem {
  struct Side {
    const MaskedImage& image;  // Both are on one grid.
    double fwhm = 0;
    double electrons = 0;  // In one unit of the image.
    double star = 0;       // Roughly, the flux in those units of some star that both show.
  };

  Side sharp;
  Side broad;
  int radius = 0;  // Of the kernel.
  std::vector<Position> stars;
};

// Each star's stamp has a sky level of its own, so the backgrounds may differ in any smooth way.
absl::StatusOr<KernelFit> FitKernel(const KernelProblem& problem);

}  // namespace rbserve
