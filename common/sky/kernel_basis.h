#pragma once

#include <Eigen/Core>
#include <vector>

#include "common/image/image.h"

namespace rbserve {

// Alard and Lupton's (1998) basis for a PSF-matching kernel: three Gaussians times polynomials of
// degree 6, 4 and 2. A delta function is added, and the whole is made orthonormal.
class KernelBasis {
 public:
  KernelBasis(double sharp_fwhm, double broad_fwhm, int radius);

  int radius() const { return radius_; }
  int size() const { return kernels_.cols(); }

  // A column for each basis function, and a row for each of its pixels.
  const Eigen::MatrixXd& kernels() const { return kernels_; }

  // A prior on the coefficients of a kernel that sums to 1, as an inverse covariance: its wings are
  // faint. Without it, a few faint stars leave the wings, and so the flux scale, to the noise.
  const Eigen::MatrixXd& compactness() const { return compactness_; }

  // Like `kernels`, of the square of `side` at `left`, `bottom` in `image` after each function.
  Eigen::MatrixXf Convolved(const Image& image, int left, int bottom, int side) const;

 private:
  struct Gaussian {
    // The one-dimensional factors, for each power from 0.
    std::vector<Eigen::VectorXf> factors;
  };

  Eigen::MatrixXf Separable(const Image& patch) const;

  int radius_;
  std::vector<Gaussian> gaussians_;
  Eigen::MatrixXf orthonormalise_;
  Eigen::MatrixXd kernels_;
  Eigen::MatrixXd compactness_;
};

}  // namespace rbserve
