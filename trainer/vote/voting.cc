#include "trainer/vote/voting.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "trainer/learn/score_rows.h"

namespace rbserve {
namespace {

// A forest's unanimous vote is not certainty.
constexpr double kLeastLikelihood = 1e-4;
constexpr double kLeastWeight = 1e-3;

double Likelihood(float score, bool real) {
  return std::clamp<double>(real ? score : 1 - score, kLeastLikelihood, 1);
}

}  // namespace

std::vector<double> SummingToOne(std::vector<double> weights) {
  const double sum = std::reduce(weights.begin(), weights.end());
  for (double& weight : weights) weight /= sum;
  return weights;
}

std::vector<double> EqualWeights(size_t members) {
  return SummingToOne(std::vector<double>(members, 1));
}

std::vector<float> WeightedMean(const Ballots& ballots, const std::vector<double>& weights) {
  std::vector<float> scores(ballots[0].size());
  for (size_t row = 0; row < scores.size(); ++row) {
    double mean = 0;
    for (size_t i = 0; i < ballots.size(); ++i) {
      if (weights[i] > 0) mean += ballots[i][row] == kNoScore ? NAN : weights[i] * ballots[i][row];
    }
    scores[row] = std::isnan(mean) ? kNoScore : std::min(mean, 1.0);
  }
  return scores;
}

double CrossEntropy(absl::Span<const float> scores, const HeldOut& rows, const RowList& chosen) {
  double sum = 0;
  for (const uint32_t row : chosen) sum -= std::log(Likelihood(scores[row], rows[row].real));
  return sum / chosen.size();
}

std::vector<double> FitWeights(const std::vector<Ballots>& rounds, const HeldOut& rows,
                               const RowList& chosen) {
  const size_t members = rounds[0].size();
  std::vector<double> likelihoods;
  for (const Ballots& ballots : rounds) {
    for (const uint32_t row : chosen) {
      for (const auto votes : ballots)
        likelihoods.push_back(Likelihood(votes[row], rows[row].real));
    }
  }
  // A vote is a mixture, so expectation-maximisation finds its one best set of weights.
  std::vector<double> weights = EqualWeights(members);
  for (int round = 0; round < 3000 && !likelihoods.empty(); ++round) {
    std::vector<double> credit(members);
    for (auto own = likelihoods.begin(); own != likelihoods.end(); own += members) {
      const double mixed = std::inner_product(weights.begin(), weights.end(), own, 0.0);
      for (size_t i = 0; i < members; ++i) credit[i] += weights[i] * own[i] / mixed;
    }
    const std::vector<double> before = std::exchange(weights, SummingToOne(std::move(credit)));
    if (std::ranges::equal(weights, before,
                           [](auto a, auto b) { return std::abs(a - b) < 1e-7; })) {
      break;
    }
  }
  for (double& weight : weights) weight *= weight >= std::min(kLeastWeight, 0.5 / members);
  return SummingToOne(std::move(weights));
}

}  // namespace rbserve
