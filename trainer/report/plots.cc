#include "trainer/report/plots.h"

#include <algorithm>

namespace rbserve {
namespace {

// The real rows that have a usable value, in its order.
std::vector<size_t> RealRowsBy(const SetIndex& index, float SetRow::* value) {
  std::vector<size_t> rows;
  for (size_t i = 0; i < index.rows.size(); ++i) {
    const SetRow& row = index.rows[i];
    // Catalogues write 99 for no magnitude.
    const bool usable = value == &SetRow::snr ? row.snr > 0 && std::isfinite(row.snr)
                                              : std::abs(row.magnitude) < 90;
    if (row.real && usable) rows.push_back(i);
  }
  std::ranges::stable_sort(rows, {}, [&](size_t i) { return index.rows[i].*value; });
  return rows;
}

}  // namespace

Chart RocChart(const std::vector<Evaluation>& evaluations) {
  const RocPoint all = evaluations[0].roc.back();
  const double least = std::min(std::pow(10, std::floor(std::log10(100 / all.bogus))), 0.1);
  Chart chart({"false positives, %", least, 100, true}, {"real rows missed, %", 0, 100});
  chart.AddMark(1);
  const auto place = [&](const RocPoint& point) {
    return Position{100 * point.bogus / all.bogus, 100 - 100 * point.real / all.real};
  };
  for (size_t i = 0; i < evaluations.size(); ++i) {
    const Evaluation& one = evaluations[i];
    std::vector<Position> points(one.roc.size());
    std::ranges::transform(one.roc, points.begin(), place);
    chart.AddLine(one.model, ModelColour(i), points);
    chart.AddDot(ModelColour(i), place(PointAtThreshold(one.roc, one.threshold)));
  }
  return chart;
}

std::optional<Chart> BrightnessChart(const SetIndex& index,
                                     const std::vector<Evaluation>& evaluations) {
  const bool by_snr =
      RealRowsBy(index, &SetRow::snr).size() > RealRowsBy(index, &SetRow::magnitude).size();
  const auto column = by_snr ? &SetRow::snr : &SetRow::magnitude;
  const std::vector<size_t> rows = RealRowsBy(index, column);
  const auto value = [&](size_t rank) -> double { return index.rows[rows[rank]].*column; };
  if (rows.empty() || value(0) == value(rows.size() - 1)) return std::nullopt;

  Chart chart({by_snr ? "S/N" : "magnitude", value(0), value(rows.size() - 1), by_snr},
              {"real rows missed, %", 0, 100});
  // Bins of equal counts, so that every point is as sure as the others.
  const size_t bins = std::clamp<size_t>(rows.size() / 25, 2, 12);
  for (size_t i = 0; i < evaluations.size(); ++i) {
    const float threshold = PointAtFpr(evaluations[i].roc, 0.01).threshold;
    std::vector<Position> points;
    for (size_t bin = 0; bin < bins; ++bin) {
      const size_t first = bin * rows.size() / bins;
      const size_t end = (bin + 1) * rows.size() / bins;
      const double missed =
          std::count_if(rows.begin() + first, rows.begin() + end,
                        [&](size_t row) { return evaluations[i].scores[row] < threshold; });
      points.push_back({value((first + end) / 2), 100 * missed / (end - first)});
      chart.AddDot(ModelColour(i), points.back());
    }
    chart.AddLine(evaluations[i].model, ModelColour(i), points);
  }
  std::vector<Position> cumulative(rows.size());
  for (size_t rank = 0; rank < rows.size(); ++rank) {
    cumulative[rank] = {value(rank), 100.0 * (rank + 1) / rows.size()};
  }
  chart.AddLine("cumulative share of the real rows", "#c4cad1", cumulative);
  return chart;
}

Chart ReliabilityChart(const std::vector<Evaluation>& evaluations) {
  constexpr int kFewestRows = 5;
  Chart chart({"mean score", 0, 1}, {"share that is real", 0, 1});
  chart.AddLine("a score that is a probability", "#c4cad1", {{0, 0}, {1, 1}});
  for (size_t i = 0; i < evaluations.size(); ++i) {
    const Reliability reliability = ReliabilityOf(evaluations[i].roc);
    std::vector<Position> points;
    for (const Reliability::Bin& bin : reliability.bins()) {
      if (bin.rows < kFewestRows) continue;
      points.push_back({bin.score_sum / bin.rows, bin.real / bin.rows});
      chart.AddDot(ModelColour(i), points.back());
    }
    chart.AddLine(evaluations[i].model, ModelColour(i), points);
  }
  return chart;
}

Chart ScoreHistogram(const SetIndex& index, const Evaluation& evaluation) {
  constexpr int kBins = 25;
  std::array<std::array<double, kBins>, 2> counts{};
  for (size_t i = 0; i < index.rows.size(); ++i) {
    ++counts[index.rows[i].real][std::clamp<int>(evaluation.scores[i] * kBins, 0, kBins - 1)];
  }
  const double most = std::max(std::ranges::max(counts[0]), std::ranges::max(counts[1]));
  Chart chart({"score", 0, 1}, {"rows", 0.6, 1.5 * most, true});
  chart.AddMark(evaluation.threshold);
  for (const bool real : {true, false}) {
    std::vector<Position> steps;
    for (int bin = 0; bin < kBins; ++bin) {
      steps.push_back({1.0 * bin / kBins, counts[real][bin]});
      steps.push_back({(bin + 1.0) / kBins, counts[real][bin]});
    }
    chart.AddLine(real ? "real" : "bogus", real ? "#0072b2" : "#c84f00", steps);
  }
  return chart;
}

}  // namespace rbserve
