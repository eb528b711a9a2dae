// The report's charts.
#pragma once

#include <optional>
#include <vector>

#include "trainer/report/chart.h"
#include "trainer/report/evaluation.h"

namespace rbserve {

// Missed against false positives, as the quick-build paper draws it.
Chart RocChart(const std::vector<Evaluation>& evaluations);

// Against magnitude or S/N, whichever more real rows have. Absent where they have neither.
std::optional<Chart> BrightnessChart(const SetIndex& index,
                                     const std::vector<Evaluation>& evaluations);

// The share of rows that are real, against their score.
Chart ReliabilityChart(const std::vector<Evaluation>& evaluations);

Chart ScoreHistogram(const SetIndex& index, const Evaluation& evaluation);

}  // namespace rbserve
