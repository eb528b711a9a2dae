// What `evaluate` measures. A score at or above a threshold is called real.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "trainer/learn/metrics.h"
#include "trainer/sets/set_index.h"

namespace rbserve {

// How many rows of each class reach `threshold`.
struct RocPoint {
  float threshold = HUGE_VALF;
  double real = 0;
  double bogus = 0;
};

// From no row called real, through each distinct score, to every row.
using Roc = std::vector<RocPoint>;

// Sorts a set's scores once, for any number of resamplings.
class Ranking {
 public:
  Ranking(const std::vector<SetRow>& rows, const std::vector<float>& scores);

  // Row i counts `weights[units[i]]` times.
  Roc Curve(absl::Span<const int> units, absl::Span<const uint32_t> weights) const;
  Roc Curve() const;

 private:
  struct Ranked {
    float score;
    uint32_t row;
    bool real;
  };
  std::vector<Ranked> ranked_;
};

RocPoint PointAtThreshold(const Roc& roc, float threshold);
// The lowest threshold that passes at most `fpr` of the bogus rows.
RocPoint PointAtFpr(const Roc& roc, double fpr);

Reliability ReliabilityOf(const Roc& roc);

struct Metric {
  std::string_view key;
  std::string_view name;
  bool is_percentage;
  double (*measure)(const Roc& roc, const RocPoint& called);
};

// As in scikit-learn, the precision of a verdict that is never given is 0.
absl::Span<const Metric> Metrics();

struct Figure {
  double value = 0;
  // The middle 95% of the resamplings.
  double low = 0;
  double high = 0;
};

// Rows of one frame err together, so whole groups are drawn, where there are enough.
bool ResamplesGroups(const SetIndex& index);

struct Bootstrap {
  int resamples = 1000;
  uint64_t seed = 1;
  int threads = 1;
};

// One for each of Metrics(). The set has both classes. A seed draws the same rows for any scores.
std::vector<Figure> MeasureFigures(const SetIndex& index, const Ranking& ranking, float threshold,
                                   const Bootstrap& bootstrap);

}  // namespace rbserve
