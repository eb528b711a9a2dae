#include "common/sky/kernel_fit.h"

#include <Eigen/Cholesky>
#include <numeric>

#include "common/base/statistics.h"
#include "common/base/status.h"
#include "common/sky/kernel_basis.h"

namespace rbserve {
namespace {

constexpr size_t kFewestStars = 3;
constexpr int kHighestKernelOrder = 3;
constexpr int kFolds = 4;
// No kernel matches a star better than this share of it, so a few bright ones must not rule.
constexpr double kModelError = 0.01;
// A star is an outlier only if this share of it is left.
constexpr double kOutlier = 0.08;

// One star's share of the least-squares problem.
struct Stamp {
  Position centre;
  Eigen::MatrixXd normal;
  Eigen::VectorXd right;
  double power = 0;  // The weighted sum of squares that the kernel is to explain.
  int pixels = 0;
  Terms terms{};
};

bool IsNearBadPixel(const Image& badness, int x, int y, int reach) {
  for (int v = y - reach; v <= y + reach; ++v) {
    for (int u = x - reach; u <= x + reach; ++u) {
      if (!badness.Contains(u, v) || MaskedImage::IsSpoilt(badness(u, v))) return true;
    }
  }
  return false;
}

std::optional<Stamp> MakeStamp(const KernelProblem& problem, const KernelBasis& basis,
                               Position centre) {
  const int half = std::ceil(0.85 * basis.radius());
  const int side = 2 * half + 1;
  const int left = NearestIndex(centre.x) - half;
  const int bottom = NearestIndex(centre.y) - half;
  const Image broad = Patch(problem.broad.pixels, left - 1, bottom - 1, side + 2);
  const Image clipped =
      Patch(problem.sharp.badness, left - half / 2, bottom - half / 2, side + half);
  if (std::ranges::max(clipped.pixels()) > kInterpolated) return std::nullopt;

  Eigen::VectorXd weights = Eigen::VectorXd::Zero(side * side);
  Eigen::MatrixXd columns(side * side, basis.size() + 1);
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      columns(y * side + x, basis.size()) = broad(x + 1, y + 1);
      if (IsNearBadPixel(problem.broad.badness, left + x, bottom + y, 0) ||
          IsNearBadPixel(problem.sharp.badness, left + x, bottom + y, 1)) {
        continue;
      }
      // From the neighbours, because a pixel's own noise would bias its weight.
      const double light = std::max(0.0F, broad(x, y + 1) + broad(x + 2, y + 1) + broad(x + 1, y) +
                                              broad(x + 1, y + 2)) /
                           4;
      weights[y * side + x] =
          1 / (1 + light / problem.electrons + std::pow(kModelError * light, 2));
    }
  }
  const int pixels = (weights.array() > 0).count();
  if (2 * pixels < side * side) return std::nullopt;

  columns.leftCols(basis.size()) =
      basis.Convolved(problem.sharp.pixels, left, bottom, side).cast<double>();
  // Taking out the means fits the stamp's own sky.
  columns.rowwise() -= (weights.transpose() * columns / weights.sum()).eval();
  columns.array().colwise() *= weights.array().sqrt();
  Eigen::MatrixXd products = Eigen::MatrixXd::Zero(columns.cols(), columns.cols());
  products.selfadjointView<Eigen::Lower>().rankUpdate(columns.transpose());
  const int n = basis.size();
  return Stamp{centre, products.topLeftCorner(n, n).selfadjointView<Eigen::Lower>(),
               products.row(n).head(n).transpose(), products(n, n), pixels};
}

// The normal equations, term by term, so that those of a lower order are their first rows.
struct Equations {
  Equations(int basis_size, int order)
      : size(basis_size),
        normal(Eigen::MatrixXd::Zero(size * CountTerms(order), size * CountTerms(order))),
        right(Eigen::VectorXd::Zero(normal.rows())) {}

  void Add(const Stamp& stamp, double sign) {
    for (int i = 0; i < right.size() / size; ++i) {
      right.segment(i * size, size) += sign * stamp.terms[i] * stamp.right;
      for (int j = 0; j <= i; ++j) {
        normal.block(i * size, j * size, size, size) +=
            sign * stamp.terms[i] * stamp.terms[j] * stamp.normal;
      }
    }
  }

  // A column of the basis's coefficients for each term.
  Eigen::MatrixXd Solve(int order) const {
    const int rows = size * CountTerms(order);
    Eigen::MatrixXd damped = normal.topLeftCorner(rows, rows);
    // Frames without noise, or stars in a line, leave some coefficients free.
    damped.diagonal().array() += 1e-10 * damped.diagonal().maxCoeff();
    return damped.llt().solve(right.head(rows)).reshaped(size, CountTerms(order));
  }

  int size;
  Eigen::MatrixXd normal;  // Its lower triangle.
  Eigen::VectorXd right;
};

double Chi2(const Stamp& stamp, const Eigen::MatrixXd& solution) {
  const Eigen::VectorXd local =
      solution * Eigen::Map<const Eigen::VectorXd>(stamp.terms.data(), solution.cols());
  const double sum = stamp.power + local.dot(stamp.normal * local - 2 * stamp.right);
  return std::max(sum / stamp.pixels, 1e-12);
}

// Takes variable stars, cosmic rays and the like out of `equations`, and returns the rest.
std::vector<const Stamp*> RejectOutliers(const std::vector<Stamp>& stamps, Equations& equations,
                                         int order) {
  std::vector<bool> kept(stamps.size(), true);
  const size_t most_rejected = std::min(stamps.size() / 3, stamps.size() - kFewestStars);
  for (int round = 0; round < 12; ++round) {
    const Eigen::MatrixXd solution = equations.Solve(order);
    std::vector<float> logs(stamps.size());
    std::ranges::transform(stamps, logs.begin(),
                           [&](const Stamp& stamp) { return std::log(Chi2(stamp, solution)); });
    const double usual = Median(logs);
    const double limit = usual + std::max(4 * RobustSigma(logs, usual), 0.7);
    std::vector<size_t> suspects;
    for (size_t i = 0; i < stamps.size(); ++i) {
      // Among faint sources a bright star always stands out, yet it is the best guide to the PSF.
      const double excess = (std::exp(logs[i]) - std::exp(usual)) * stamps[i].pixels;
      if (logs[i] > limit && excess > kOutlier * kOutlier * stamps[i].power) suspects.push_back(i);
    }
    std::ranges::sort(suspects, std::greater(), [&](size_t i) { return logs[i]; });
    suspects.resize(std::min(suspects.size(), most_rejected));

    // A gross outlier spoils the fit for good stars too, so the worst go first, and any may return.
    std::vector<bool> keep(stamps.size(), true);
    double worst = -HUGE_VAL;
    for (const size_t i : suspects) {
      if (kept[i]) worst = std::max<double>(worst, logs[i]);
      keep[i] = kept[i] && logs[i] < worst - 1;
    }
    if (keep == kept) break;
    for (size_t i = 0; i < stamps.size(); ++i) {
      if (keep[i] != kept[i]) equations.Add(stamps[i], keep[i] ? 1 : -1);
    }
    kept = keep;
  }
  std::vector<const Stamp*> rest;
  for (size_t i = 0; i < stamps.size(); ++i) {
    if (kept[i]) rest.push_back(&stamps[i]);
  }
  return rest;
}

// The order that best predicts stars which it was not fitted on.
int ChooseOrder(const std::vector<const Stamp*>& stamps, const Equations& all, int highest) {
  if (highest == 0) return 0;
  std::vector<double> errors(highest + 1);
  for (size_t fold = 0; fold < kFolds; ++fold) {
    Equations others = all;
    for (size_t i = fold; i < stamps.size(); i += kFolds) others.Add(*stamps[i], -1);
    for (int order = 0; order <= highest; ++order) {
      const Eigen::MatrixXd solution = others.Solve(order);
      for (size_t i = fold; i < stamps.size(); i += kFolds) {
        errors[order] += Chi2(*stamps[i], solution) * (1 + 0.002 * order);
      }
    }
  }
  return std::ranges::min_element(errors) - errors.begin();
}

}  // namespace

Image MatchingKernel::At(Position at) const {
  const Terms weights = PolynomialTerms(box, order, at);
  Image kernel = terms[0];
  for (size_t term = 1; term < terms.size(); ++term) {
    for (size_t i = 0; i < kernel.pixels().size(); ++i) {
      kernel.pixels()[i] += weights[term] * terms[term].pixels()[i];
    }
  }
  return kernel;
}

absl::StatusOr<KernelFit> FitKernel(const KernelProblem& problem) {
  const KernelBasis basis(problem.sharp_fwhm, problem.broad_fwhm, problem.radius);
  std::vector<Stamp> stamps;
  for (const Position star : problem.stars) {
    if (std::optional<Stamp> stamp = MakeStamp(problem, basis, star)) {
      stamps.push_back(*std::move(stamp));
    }
  }
  if (stamps.size() < kFewestStars) {
    return Invalid("the subtraction failed: the kernel needs ", kFewestStars,
                   " stars that are clear of saturated and missing pixels, and there are ",
                   stamps.size());
  }
  int highest = 0;
  while (highest < kHighestKernelOrder && std::ssize(stamps) >= 5 * CountTerms(highest + 1)) {
    ++highest;
  }
  const Box box = Box::Around(problem.stars);
  Equations equations(basis.size(), highest);
  for (Stamp& stamp : stamps) {
    stamp.terms = PolynomialTerms(box, highest, stamp.centre);
    equations.Add(stamp, 1);
  }
  const std::vector<const Stamp*> kept = RejectOutliers(stamps, equations, std::min(highest, 2));
  const int order = ChooseOrder(kept, equations, highest);
  const Eigen::MatrixXd solution = equations.Solve(order);

  KernelFit fit{.kernel = {basis.radius(), order, box},
                .stars_used = static_cast<int>(kept.size()),
                .stars_rejected = static_cast<int>(stamps.size() - kept.size())};
  for (const auto& coefficients : solution.colwise()) {
    Image& term = fit.kernel.terms.emplace_back(2 * basis.radius() + 1, 2 * basis.radius() + 1);
    std::ranges::copy((basis.kernels() * coefficients).eval(), term.pixels().begin());
  }
  std::vector<float> chi2(stamps.size());
  std::ranges::transform(stamps, chi2.begin(), [&](auto& stamp) { return Chi2(stamp, solution); });
  fit.chi2 = Median(chi2);
  return fit;
}

}  // namespace rbserve
