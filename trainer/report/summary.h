// An evaluation's figures as text.
#pragma once

#include <string>
#include <vector>

#include "trainer/report/evaluation.h"

namespace rbserve {

// Such as "13.5%" and "11.0 to 16.2".
std::string ValueText(const Metric& metric, const Figure& figure);
std::string IntervalText(const Metric& metric, const Figure& figure);

// The set's size, and what the intervals are.
std::string DescribeSet(const SetIndex& index);

// A column a model.
std::string SummaryTable(const SetIndex& index, const std::vector<Evaluation>& evaluations);
// A line a model.
std::string SummaryJson(const SetIndex& index, const std::vector<Evaluation>& evaluations);
// CSV with a line for each of the set's rows, and a column for each model.
std::string ScoresCsv(const SetIndex& index, const std::vector<Evaluation>& evaluations);

}  // namespace rbserve
