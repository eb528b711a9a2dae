#include "common/sky/kernel_fit.h"

#include <algorithm>

#include "common/base/statistics.h"
#include "common/base/status.h"
#include "common/sky/kernel_stamp.h"

namespace rbserve {
namespace {

constexpr size_t kFewestStars = 3;
constexpr int kHighestKernelOrder = 3;
constexpr int kFolds = 4;
// A star is an outlier only if this share of it is left.
constexpr double kOutlier = 0.08;
// How far flat-fielding and colour move one star's flux against the others'.
constexpr double kFluxScatter = 0.008;

// The sharp frame's noise is best fitted by a wide kernel, and a faint star's stamp is mostly
// noise.
void FavourBrightStars(std::vector<KernelStamp>& stamps) {
  for (KernelStamp& stamp : stamps)
    stamp.weight = stamp.signal / (stamp.signal + 10 * stamp.pixels);
  const double most = std::ranges::max_element(stamps, {}, &KernelStamp::weight)->weight;
  for (KernelStamp& stamp : stamps) stamp.weight /= most;
}

// Removes stars whose flux has changed. A bright one pulls the kernel so far towards itself that
// its residual would not give it away, but the others then agree on a flux scale that it lacks.
void RejectVariables(std::vector<KernelStamp>& stamps, KernelEquations& equations) {
  for (int round = 0; round < 3; ++round) {
    const KernelSolution solution = equations.Solve(0);
    std::vector<float> chi2;
    std::vector<std::pair<double, float>> ratios;
    for (const KernelStamp& stamp : stamps) {
      chi2.push_back(stamp.Chi2(solution));
      const double matched = stamp.MatchedLight(solution);
      if (matched > 0) ratios.emplace_back(std::min(matched, stamp.light), stamp.light / matched);
    }
    if (ratios.empty()) return;
    std::ranges::sort(ratios, std::greater());
    std::vector<float> brightest(std::min(ratios.size(), std::max<size_t>(ratios.size() / 2, 5)));
    for (size_t i = 0; i < brightest.size(); ++i) brightest[i] = ratios[i].second;
    const double scale = Median(brightest);
    const double scatter = std::max(RobustSigma(brightest, scale), kFluxScatter);
    const double noise = std::sqrt(Quantile(chi2, 0.25));
    const auto steady = [&](const KernelStamp& stamp) {
      const double matched = stamp.MatchedLight(solution);
      return std::abs(stamp.light - scale * matched) <
             3.5 * std::hypot(scatter * matched, 1.5 * noise);
    };
    const auto variables = std::ranges::stable_partition(stamps, steady);
    if (variables.empty() || stamps.size() - variables.size() < kFewestStars) return;
    for (const KernelStamp& stamp : variables) equations.Add(stamp, -1);
    stamps.erase(variables.begin(), variables.end());
  }
}

// Takes cosmic rays, stars that moved and the like out of `equations`, and returns the rest.
std::vector<const KernelStamp*> RejectOutliers(const std::vector<KernelStamp>& stamps,
                                               KernelEquations& equations, int order) {
  std::vector<bool> kept(stamps.size(), true);
  const size_t most_rejected = std::min(stamps.size() / 3, stamps.size() - kFewestStars);
  for (int round = 0; round < 12; ++round) {
    const KernelSolution solution = equations.Solve(order);
    std::vector<float> logs(stamps.size());
    std::ranges::transform(stamps, logs.begin(), [&](const KernelStamp& stamp) {
      return std::log(stamp.Chi2(solution));
    });
    const double usual = Median(logs);
    const double limit = usual + std::max(4 * RobustSigma(logs, usual), 0.7);
    std::vector<size_t> suspects;
    for (size_t i = 0; i < stamps.size(); ++i) {
      // Among faint sources a bright star always stands out, yet it is the best guide to the PSF.
      const double excess = (std::exp(logs[i]) - std::exp(usual)) * stamps[i].pixels;
      if (logs[i] > limit && excess > kOutlier * kOutlier * stamps[i].signal) suspects.push_back(i);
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
  std::vector<const KernelStamp*> rest;
  for (size_t i = 0; i < stamps.size(); ++i) {
    if (kept[i]) rest.push_back(&stamps[i]);
  }
  return rest;
}

// The order that best predicts stars which it was not fitted on.
int ChooseOrder(const std::vector<const KernelStamp*>& stamps, const KernelEquations& all,
                int highest) {
  if (highest == 0) return 0;
  std::vector<double> errors(highest + 1);
  for (size_t fold = 0; fold < kFolds; ++fold) {
    KernelEquations others = all;
    for (size_t i = fold; i < stamps.size(); i += kFolds) others.Add(*stamps[i], -1);
    for (int order = 0; order <= highest; ++order) {
      const KernelSolution solution = others.Solve(order);
      for (size_t i = fold; i < stamps.size(); i += kFolds) {
        errors[order] += stamps[i]->Chi2(solution) * (1 + 0.002 * order);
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
  const KernelBasis basis(problem.sharp.fwhm, problem.broad.fwhm, problem.radius);
  std::vector<KernelStamp> stamps;
  for (const Position star : problem.stars) {
    if (std::optional<KernelStamp> stamp = KernelStamp::Cut(problem, basis, star)) {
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
  FavourBrightStars(stamps);
  KernelEquations plain(basis.size(), 0);
  for (KernelStamp& stamp : stamps) {
    stamp.terms = PolynomialTerms(box, highest, stamp.centre);
    plain.Add(stamp, 1);
  }
  const KernelSolution rough = plain.Solve(0);
  KernelEquations equations(basis.size(), highest);
  equations.Constrain(basis.compactness() * std::pow(problem.sharp.star / problem.broad.star, 2));
  for (KernelStamp& stamp : stamps) {
    stamp.FreeFlux(rough, kFluxScatter);
    equations.Add(stamp, 1);
  }
  const size_t usable = stamps.size();
  RejectVariables(stamps, equations);
  const std::vector<const KernelStamp*> kept =
      RejectOutliers(stamps, equations, std::min(highest, 2));
  const int order = ChooseOrder(kept, equations, highest);
  const KernelSolution solution = equations.Solve(order);

  KernelFit fit{.kernel = {basis.radius(), order, box},
                .stars_used = static_cast<int>(kept.size()),
                .stars_rejected = static_cast<int>(usable - kept.size())};
  for (const auto& coefficients : solution.colwise()) {
    Image& term = fit.kernel.terms.emplace_back(2 * basis.radius() + 1, 2 * basis.radius() + 1);
    std::ranges::copy((basis.kernels() * coefficients).eval(), term.pixels().begin());
  }
  std::vector<float> chi2(stamps.size());
  std::ranges::transform(stamps, chi2.begin(), [&](auto& stamp) { return stamp.Chi2(solution); });
  fit.chi2 = Median(chi2);
  return fit;
}

}  // namespace rbserve
