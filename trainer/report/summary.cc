#include "trainer/report/summary.h"

#include <format>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/formats/csv.h"

namespace rbserve {
namespace {

std::string Number(const Metric& metric, double value) {
  return metric.is_percentage ? std::format("{:.2f}", 100 * value) : std::format("{:.4f}", value);
}

}  // namespace

std::string ValueText(const Metric& metric, const Figure& figure) {
  return Number(metric, figure.value) + (metric.is_percentage ? "%" : "");
}

std::string IntervalText(const Metric& metric, const Figure& figure) {
  return absl::StrCat(Number(metric, figure.low), " to ", Number(metric, figure.high));
}

std::string DescribeSet(const SetIndex& index) {
  const size_t real = std::ranges::count(index.rows, true, &SetRow::real);
  return absl::StrCat(
      real, " real and ", index.rows.size() - real, " bogus rows in ", index.groups.size(),
      index.groups.size() == 1 ? " group" : " groups", ". Intervals are 95%, by resampling ",
      ResamplesGroups(index) ? "groups."
                             : "rows: there are too few groups, so they may be too narrow.");
}

std::string SummaryTable(const SetIndex& index, const std::vector<Evaluation>& evaluations) {
  std::string table = DescribeSet(index) + "\n\n";
  const auto line = [&](std::string_view name, auto cell) {
    table += std::format("{:30}", name);
    for (const Evaluation& one : evaluations) {
      table += std::format("{:{}}", cell(one), std::max<size_t>(29, one.model.size() + 2));
    }
    absl::StripTrailingAsciiWhitespace(&table);
    table += '\n';
  };
  line("", [](const Evaluation& one) { return one.model; });
  for (size_t i = 0; i < Metrics().size(); ++i) {
    const Metric& metric = Metrics()[i];
    if (metric.key == "accuracy") {
      line("at the threshold of",
           [](const Evaluation& one) { return std::format("{}", one.threshold); });
    }
    line(metric.name, [&](const Evaluation& one) {
      return std::format("{:7} ({})", ValueText(metric, one.figures[i]),
                         IntervalText(metric, one.figures[i]));
    });
  }
  if (std::ranges::any_of(evaluations, &Evaluation::overlap)) {
    line("rows that overlap training",
         [](const Evaluation& one) { return absl::StrCat(one.overlap); });
  }
  return table;
}

std::string SummaryJson(const SetIndex& index, const std::vector<Evaluation>& evaluations) {
  std::string lines;
  for (const Evaluation& one : evaluations) {
    nlohmann::ordered_json object = {{"model", one.model},
                                     {"threshold", std::stod(std::format("{}", one.threshold))},
                                     {"real_rows", static_cast<size_t>(one.roc.back().real)},
                                     {"bogus_rows", static_cast<size_t>(one.roc.back().bogus)},
                                     {"groups", index.groups.size()},
                                     {"unscored_rows", std::ranges::count(one.scores, kNoScore)},
                                     {"rows_overlapping_training", one.overlap}};
    for (size_t i = 0; i < Metrics().size(); ++i) {
      const auto [value, low, high] = one.figures[i];
      object[Metrics()[i].key] = {{"value", value}, {"low", low}, {"high", high}};
    }
    absl::StrAppend(&lines, object.dump(), "\n");
  }
  return lines;
}

std::string ScoresCsv(const SetIndex& index, const std::vector<Evaluation>& evaluations) {
  std::string csv = "row,label,group";
  for (const Evaluation& one : evaluations) absl::StrAppend(&csv, ",", CsvField(one.model));
  for (size_t i = 0; i < index.rows.size(); ++i) {
    const SetRow& row = index.rows[i];
    absl::StrAppend(&csv, "\n", i, ",", row.real, ",", CsvField(index.groups[row.group].name));
    for (const Evaluation& one : evaluations) {
      absl::StrAppend(&csv, ",", one.scores[i] == kNoScore ? "" : std::format("{}", one.scores[i]));
    }
  }
  return csv + "\n";
}

}  // namespace rbserve
