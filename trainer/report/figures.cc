#include "trainer/report/figures.h"

#include <algorithm>
#include <numeric>

#include "common/base/parallel.h"
#include "common/base/random.h"
#include "common/base/statistics.h"

namespace rbserve {
namespace {

double Ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

double Area(const Roc& roc, const RocPoint& /*called*/) {
  double area = 0;
  for (size_t i = 1; i < roc.size(); ++i) {
    area += (roc[i].bogus - roc[i - 1].bogus) * (roc[i].real + roc[i - 1].real) / 2;
  }
  return area / roc.back().real / roc.back().bogus;
}

double MissedAtOnePercent(const Roc& roc, const RocPoint& /*called*/) {
  return 1 - PointAtFpr(roc, 0.01).real / roc.back().real;
}

double FalsePositivesAtOnePercent(const Roc& roc, const RocPoint& /*called*/) {
  const double real = roc.back().real;
  const auto enough = [&](const RocPoint& point) { return 100 * (real - point.real) <= real; };
  return std::ranges::find_if(roc, enough)->bogus / roc.back().bogus;
}

double CalibrationError(const Roc& roc, const RocPoint& /*called*/) {
  return ReliabilityOf(roc).Error();
}

// One class's rows that got its verdict, all that got it, and all that it has.
struct Verdicts {
  Verdicts(const Roc& roc, const RocPoint& called, bool real) {
    const RocPoint& all = roc.back();
    right = real ? called.real : all.bogus - called.bogus;
    given = real ? called.real + called.bogus : all.real + all.bogus - called.real - called.bogus;
    rows = real ? all.real : all.bogus;
  }

  double right;
  double given;
  double rows;
};

double Accuracy(const Roc& roc, const RocPoint& called) {
  return (called.real + roc.back().bogus - called.bogus) / (roc.back().real + roc.back().bogus);
}

template <bool kReal>
double Precision(const Roc& roc, const RocPoint& called) {
  const Verdicts verdicts(roc, called, kReal);
  return Ratio(verdicts.right, verdicts.given);
}

template <bool kReal>
double Recall(const Roc& roc, const RocPoint& called) {
  const Verdicts verdicts(roc, called, kReal);
  return verdicts.right / verdicts.rows;
}

template <bool kReal>
double F1(const Roc& roc, const RocPoint& called) {
  const Verdicts verdicts(roc, called, kReal);
  return 2 * verdicts.right / (verdicts.given + verdicts.rows);
}

constexpr std::array kMetrics = {
    Metric{"auc", "AUC", false, Area},
    Metric{"missed_at_1_percent_false_positives", "missed at 1% false positives", true,
           MissedAtOnePercent},
    Metric{"false_positives_at_1_percent_missed", "false positives at 1% missed", true,
           FalsePositivesAtOnePercent},
    Metric{"calibration_error", "calibration error", false, CalibrationError},
    Metric{"accuracy", "accuracy", true, Accuracy},
    Metric{"real_precision", "real: precision", true, Precision<true>},
    Metric{"real_recall", "real: recall", true, Recall<true>},
    Metric{"real_f1", "real: F1", false, F1<true>},
    Metric{"bogus_precision", "bogus: precision", true, Precision<false>},
    Metric{"bogus_recall", "bogus: recall", true, Recall<false>},
    Metric{"bogus_f1", "bogus: F1", false, F1<false>},
};

std::vector<double> Measure(const Roc& roc, float threshold) {
  const RocPoint called = PointAtThreshold(roc, threshold);
  std::vector<double> values(kMetrics.size());
  std::ranges::transform(kMetrics, values.begin(),
                         [&](const Metric& metric) { return metric.measure(roc, called); });
  return values;
}

}  // namespace

Ranking::Ranking(const std::vector<SetRow>& rows, const std::vector<float>& scores) {
  for (uint32_t i = 0; i < rows.size(); ++i) ranked_.push_back({scores[i], i, rows[i].real});
  std::ranges::sort(ranked_, std::greater(), &Ranked::score);
}

Roc Ranking::Curve(absl::Span<const int> units, absl::Span<const uint32_t> weights) const {
  Roc roc(1);
  for (const Ranked& ranked : ranked_) {
    if (ranked.score != roc.back().threshold) {
      roc.push_back({ranked.score, roc.back().real, roc.back().bogus});
    }
    (ranked.real ? roc.back().real : roc.back().bogus) += weights[units[ranked.row]];
  }
  return roc;
}

Roc Ranking::Curve() const { return Curve(std::vector<int>(ranked_.size()), {1}); }

RocPoint PointAtThreshold(const Roc& roc, float threshold) {
  return *--std::ranges::partition_point(
      roc, [&](const RocPoint& point) { return point.threshold >= threshold; });
}

RocPoint PointAtFpr(const Roc& roc, double fpr) {
  return *--std::ranges::partition_point(
      roc, [&](const RocPoint& point) { return point.bogus / roc.back().bogus <= fpr; });
}

Reliability ReliabilityOf(const Roc& roc) {
  Reliability reliability;
  for (size_t i = 1; i < roc.size(); ++i) {
    reliability.Add(roc[i].threshold, roc[i].real - roc[i - 1].real,
                    roc[i].bogus - roc[i - 1].bogus);
  }
  return reliability;
}

absl::Span<const Metric> Metrics() { return kMetrics; }

bool ResamplesGroups(const SetIndex& index) { return index.groups.size() >= 5; }

std::vector<Figure> MeasureFigures(const SetIndex& index, const Ranking& ranking, float threshold,
                                   const Bootstrap& bootstrap) {
  std::vector<int> units(index.rows.size());
  std::iota(units.begin(), units.end(), 0);
  if (ResamplesGroups(index)) std::ranges::transform(index.rows, units.begin(), &SetRow::group);
  const size_t count = std::ranges::max(units) + 1;

  std::vector<std::vector<double>> samples(bootstrap.resamples);
  ParallelFor(samples.size(), bootstrap.threads, [&](size_t i) {
    Random random = MakeRandom(bootstrap.seed, i);
    // A draw that lacks a class has no figures.
    while (samples[i].empty()) {
      std::vector<uint32_t> weights(count);
      for (size_t draw = 0; draw < count; ++draw) ++weights[Pick(random, count)];
      const Roc roc = ranking.Curve(units, weights);
      if (roc.back().real > 0 && roc.back().bogus > 0) samples[i] = Measure(roc, threshold);
    }
  });

  std::vector<Figure> figures;
  for (const double value : Measure(ranking.Curve(), threshold)) {
    std::vector<float> values(samples.size());
    std::ranges::transform(samples, values.begin(), [&](auto& all) { return all[figures.size()]; });
    figures.push_back({value, Quantile(values, 0.025), Quantile(values, 0.975)});
  }
  return figures;
}

}  // namespace rbserve
