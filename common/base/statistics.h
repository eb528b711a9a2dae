// Order statistics. `values` must not be empty or hold NaN.
#pragma once

#include <vector>

namespace rbserve {

// Interpolates between neighbours, as NumPy's does. `fraction` is from 0 to 1.
double Quantile(std::vector<float> values, double fraction);

double Median(std::vector<float> values);

// The median absolute deviation from `centre`, scaled to a Gaussian's standard deviation.
double RobustSigma(std::vector<float> values, double centre);

// Where the values lie densest: the half-sample mode.
double Mode(std::vector<float> values);

}  // namespace rbserve
