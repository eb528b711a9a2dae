// The arithmetic of an ensemble, on scores that its members have given already.
#pragma once

#include <vector>

#include "trainer/learn/held_out.h"

namespace rbserve {

// Each member's score for each row.
using Ballots = std::vector<absl::Span<const float>>;

std::vector<double> SummingToOne(std::vector<double> weights);
std::vector<double> EqualWeights(size_t members);

// As the ensemble's model gives it. kNoScore where a member that has a weight has no score.
std::vector<float> WeightedMean(const Ballots& ballots, const std::vector<double>& weights);

double CrossEntropy(absl::Span<const float> scores, const HeldOut& rows, const RowList& chosen);

// The weights, summing to 1, whose vote has the least cross-entropy on the chosen rows in all of
// `rounds`. A member that adds next to nothing gets 0.
std::vector<double> FitWeights(const std::vector<Ballots>& rounds, const HeldOut& rows,
                               const RowList& chosen);

}  // namespace rbserve
