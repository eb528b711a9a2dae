#include "common/sky/kernel_stamp.h"

#include <Eigen/Cholesky>

namespace rbserve {
namespace {

// No kernel matches a star better than this share of it, so a few bright ones must not rule.
constexpr double kModelError = 0.01;

bool IsNearBadPixel(const Image& badness, int x, int y, int reach) {
  for (int v = y - reach; v <= y + reach; ++v) {
    for (int u = x - reach; u <= x + reach; ++u) {
      if (!badness.Contains(u, v) || MaskedImage::IsSpoilt(badness(u, v))) return true;
    }
  }
  return false;
}

// A residual's variance where the broad frame is at `level`. The sharp frame's noise comes through
// the kernel, and is the larger part if the broad frame is a deep stack.
double Variance(const KernelProblem& problem, double level) {
  const auto& [sharp, broad] = std::tie(problem.sharp, problem.broad);
  const double scale = broad.star / sharp.star;
  const double blurred_pixels =
      std::max(2.27 * (broad.fwhm * broad.fwhm - sharp.fwhm * sharp.fwhm), 1.0);
  return 1 + level / broad.electrons + scale * (scale + level / sharp.electrons) / blurred_pixels +
         std::pow(kModelError * level, 2);
}

Eigen::VectorXd AtStamp(const KernelSolution& solution, const Terms& terms) {
  return solution * Eigen::Map<const Eigen::VectorXd>(terms.data(), solution.cols());
}

}  // namespace

std::optional<KernelStamp> KernelStamp::Cut(const KernelProblem& problem, const KernelBasis& basis,
                                            Position centre) {
  const int half = std::ceil(0.85 * basis.radius());
  const int side = 2 * half + 1;
  const int left = NearestIndex(centre.x) - half;
  const int bottom = NearestIndex(centre.y) - half;
  const Image around =
      Patch(problem.sharp.image.badness, left - half / 2, bottom - half / 2, side + half);
  if (std::ranges::max(around.pixels()) > kInterpolated) return std::nullopt;

  const int n = basis.size();
  const Image broad = Patch(problem.broad.image.pixels, left - 1, bottom - 1, side + 2);
  Eigen::VectorXd weights = Eigen::VectorXd::Zero(side * side);
  Eigen::VectorXd window = weights;
  Eigen::MatrixXd columns(side * side, n + 1);
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      const int i = y * side + x;
      columns(i, n) = broad(x + 1, y + 1);
      if (IsNearBadPixel(problem.broad.image.badness, left + x, bottom + y, 0) ||
          IsNearBadPixel(problem.sharp.image.badness, left + x, bottom + y, 1)) {
        continue;
      }
      // From the neighbours, because a pixel's own noise would bias its weight.
      const double level = std::max(0.0F, broad(x, y + 1) + broad(x + 2, y + 1) + broad(x + 1, y) +
                                              broad(x + 1, y + 2)) /
                           4;
      weights[i] = 1 / Variance(problem, level);
      window[i] = std::exp(-std::pow(Distance({left + x + 1.0, bottom + y + 1.0}, centre) /
                                         std::max(0.75 * problem.broad.fwhm, 2.0),
                                     2));
    }
  }
  const int pixels = (weights.array() > 0).count();
  if (2 * pixels < side * side) return std::nullopt;

  columns.leftCols(n) =
      basis.Convolved(problem.sharp.image.pixels, left, bottom, side).cast<double>();
  // Taking out the means fits the stamp's own sky.
  columns.rowwise() -= (weights.transpose() * columns / weights.sum()).eval();
  const Eigen::VectorXd lights =
      columns.transpose() * window.normalized() / std::sqrt(Variance(problem, 0));
  columns.array().colwise() *= weights.array().sqrt();
  Eigen::MatrixXd products = Eigen::MatrixXd::Zero(n + 1, n + 1);
  products.selfadjointView<Eigen::Lower>().rankUpdate(columns.transpose());
  return KernelStamp{.normal = products.topLeftCorner(n, n).selfadjointView<Eigen::Lower>(),
                     .right = products.row(n).head(n).transpose(),
                     .power = products(n, n),
                     .signal = products(n, n),
                     .pixels = pixels,
                     .basis_light = lights.head(n),
                     .light = lights[n],
                     .centre = centre};
}

void KernelStamp::FreeFlux(const KernelSolution& rough, double scatter) {
  const Eigen::VectorXd local = AtStamp(rough, terms);
  const Eigen::VectorXd with_basis = normal * local;
  const double with_data = right.dot(local);
  const double stiffness = local.dot(with_basis) + 1 / (scatter * scatter);
  normal -= with_basis * with_basis.transpose() / stiffness;
  right -= with_basis * with_data / stiffness;
  power -= with_data * with_data / stiffness;
}

double KernelStamp::Chi2(const KernelSolution& solution) const {
  const Eigen::VectorXd local = AtStamp(solution, terms);
  return std::max((power + local.dot(normal * local - 2 * right)) / pixels, 1e-12);
}

double KernelStamp::MatchedLight(const KernelSolution& solution) const {
  return basis_light.dot(AtStamp(solution, terms));
}

KernelEquations::KernelEquations(int basis_size, int order)
    : size_(basis_size),
      normal_(Eigen::MatrixXd::Zero(size_ * CountTerms(order), size_ * CountTerms(order))),
      right_(Eigen::VectorXd::Zero(normal_.rows())) {}

void KernelEquations::Add(const KernelStamp& stamp, double sign) {
  for (int i = 0; i < right_.size() / size_; ++i) {
    right_.segment(i * size_, size_) += sign * stamp.weight * stamp.terms[i] * stamp.right;
    for (int j = 0; j <= i; ++j) {
      normal_.block(i * size_, j * size_, size_, size_) +=
          sign * stamp.weight * stamp.terms[i] * stamp.terms[j] * stamp.normal;
    }
  }
}

void KernelEquations::Constrain(const Eigen::MatrixXd& prior) {
  for (int i = 0; i < right_.size(); i += size_) normal_.block(i, i, size_, size_) += prior;
}

KernelSolution KernelEquations::Solve(int order) const {
  const int rows = size_ * CountTerms(order);
  Eigen::MatrixXd damped = normal_.topLeftCorner(rows, rows);
  // Frames without noise, or stars in a line, leave some coefficients free.
  damped.diagonal().array() += 1e-10 * damped.diagonal().maxCoeff();
  return damped.llt().solve(right_.head(rows)).reshaped(size_, CountTerms(order));
}

}  // namespace rbserve
