#include "common/sky/kernel_basis.h"

#include <Eigen/Eigenvalues>
#include <algorithm>

namespace rbserve {

KernelBasis::KernelBasis(double sharp_fwhm, double broad_fwhm, int radius) : radius_(radius) {
  // The Gaussian that would match two Gaussian PSFs. Where they are alike, the kernel still has
  // their shapes and wings to match.
  const double matching =
      std::sqrt(std::max(broad_fwhm * broad_fwhm - sharp_fwhm * sharp_fwhm, 0.0));
  const double middle = std::max({matching, 0.85 * broad_fwhm, 2.5}) / 2.355;
  for (const auto& [sigma, degree] : {std::pair{middle / 2, 6}, {middle, 4}, {2 * middle, 2}}) {
    const Eigen::ArrayXf x = Eigen::ArrayXf::LinSpaced(2 * radius_ + 1, -radius_, radius_) / sigma;
    Eigen::ArrayXf factor = (-x.square() / 2).exp();
    factor = (factor < 1e-12F).select(0, factor);  // Denormal numbers are slow.
    std::vector<Eigen::VectorXf>& factors = gaussians_.emplace_back().factors;
    for (int power = 0; power <= degree; ++power, factor *= x) {
      factors.emplace_back(factor.matrix().normalized());
    }
  }

  // A lone pixel comes out as each kernel turned by 180°.
  Image point(4 * radius_ + 1, 4 * radius_ + 1);
  point(2 * radius_, 2 * radius_) = 1;
  const Eigen::MatrixXd raw = Separable(point).colwise().reverse().cast<double>();
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> modes(raw.transpose() * raw);
  // Narrow Gaussians have too few pixels for all their polynomials to differ.
  const int kept = (modes.eigenvalues().array() > 1e-6).count();
  orthonormalise_ = (modes.eigenvectors().rightCols(kept) *
                     modes.eigenvalues().tail(kept).cwiseSqrt().cwiseInverse().asDiagonal())
                        .cast<float>();
  kernels_ = raw * orthonormalise_.cast<double>();

  const int side = 2 * radius_ + 1;
  Eigen::VectorXd precision(side * side);
  for (int y = -radius_; y <= radius_; ++y) {
    for (int x = -radius_; x <= radius_; ++x) {
      const double expected = std::pow(middle / (middle * middle + x * x + y * y), 2);
      precision[(y + radius_) * side + x + radius_] = 1 / (expected * expected);
    }
  }
  compactness_ = kernels_.transpose() * precision.asDiagonal() * kernels_;
}

Eigen::MatrixXf KernelBasis::Separable(const Image& patch) const {
  const int side = patch.width() - 2 * radius_;
  const Eigen::Map<const Eigen::MatrixXf> pixels(patch.pixels().data(), patch.width(),
                                                 patch.height());
  int count = 1;
  for (const auto& [factors] : gaussians_) count += factors.size() * (factors.size() + 1) / 2;
  Eigen::MatrixXf out = Eigen::MatrixXf::Zero(side * side, count);
  out.col(0) = pixels.block(radius_, radius_, side, side).reshaped();
  int column = 1;
  for (const auto& [factors] : gaussians_) {
    for (size_t i = 0; i < factors.size(); ++i) {
      Eigen::MatrixXf across = Eigen::MatrixXf::Zero(side, patch.height());
      for (int u = 0; u <= 2 * radius_; ++u) across += factors[i][u] * pixels.middleRows(u, side);
      for (size_t j = 0; i + j < factors.size(); ++j, ++column) {
        for (int v = 0; v <= 2 * radius_; ++v) {
          out.col(column) +=
              factors[j][v] * Eigen::Map<const Eigen::VectorXf>(&across(0, v), side * side);
        }
      }
    }
  }
  return out;
}

Eigen::MatrixXf KernelBasis::Convolved(const Image& image, int left, int bottom, int side) const {
  return Separable(Patch(image, left - radius_, bottom - radius_, side + 2 * radius_)) *
         orthonormalise_;
}

}  // namespace rbserve
