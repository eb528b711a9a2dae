// The least squares behind a matching kernel, star by star.
#pragma once

#include <Eigen/Core>
#include <optional>

#include "common/sky/kernel_basis.h"
#include "common/sky/kernel_fit.h"

namespace rbserve {

// A column of the basis's coefficients for each term of the polynomial over the frame.
using KernelSolution = Eigen::MatrixXd;

// One star's share of the problem. It has a sky level of its own.
struct KernelStamp {
  // Absent where bad pixels leave too little.
  static std::optional<KernelStamp> Cut(const KernelProblem& problem, const KernelBasis& basis,
                                        Position centre);

  // Lets the star's flux differ from the kernel's by the share `scatter`, so that a bright star has
  // its full say in the kernel's shape, but no more than others in its sum.
  void FreeFlux(const KernelSolution& rough, double scatter);

  // The mean square of the weighted residuals.
  double Chi2(const KernelSolution& solution) const;
  // The star's light under a Gaussian window once the kernel has matched it, in units of its noise.
  double MatchedLight(const KernelSolution& solution) const;

  Eigen::MatrixXd normal;
  Eigen::VectorXd right;
  double power = 0;   // The weighted sum of squares that the kernel is to explain.
  double signal = 0;  // The same, before FreeFlux.
  int pixels = 0;
  Eigen::VectorXd basis_light;
  double light = 0;  // What MatchedLight should be.
  Position centre;
  Terms terms{};
  double weight = 1;  // In the equations.
};

// The normal equations of some stamps.
class KernelEquations {
 public:
  KernelEquations(int basis_size, int order);

  // A `sign` of -1 takes the stamp out again.
  void Add(const KernelStamp& stamp, double sign);
  // Adds a prior, as an inverse covariance, on each term's coefficients.
  void Constrain(const Eigen::MatrixXd& prior);
  // At any order up to their own.
  KernelSolution Solve(int order) const;

 private:
  int size_;
  Eigen::MatrixXd normal_;  // Its lower triangle, term by term, so that a lower order comes first.
  Eigen::VectorXd right_;
};

}  // namespace rbserve
