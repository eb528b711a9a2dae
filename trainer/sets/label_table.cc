#include "trainer/sets/label_table.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "common/base/status.h"
#include "common/formats/csv_table.h"
#include "re2/re2.h"

namespace rbserve {
namespace {

absl::StatusOr<Label> ReadLabel(const CsvTable& table, size_t row) {
  // NumPy writes 1 as 1.000000000000000000e+00.
  static const RE2 kReal(R"((?i)real|true|1([.,]0*)?(e\+0+)?)");
  static const RE2 kBogus(R"((?i)bogus|false|0([.,]0*)?(e\+0+)?)");
  const std::string_view text = table.Text(row, "label");
  Label label{RE2::FullMatch(text, kReal), std::string(table.Text(row, "group"))};
  if (!label.real && !RE2::FullMatch(text, kBogus)) {
    return table.Error(row, absl::StrCat("the label is \"", text,
                                         "\", not 1 or 0, real or bogus, or true or false"));
  }
  RB_ASSIGN_OR_RETURN(const std::optional<double> snr, table.Number(row, "snr"));
  RB_ASSIGN_OR_RETURN(const std::optional<double> magnitude, table.Number(row, "magnitude"));
  label.snr = snr.value_or(NAN);
  label.magnitude = magnitude.value_or(NAN);
  return label;
}

// A table that was sorted after it was numbered may or may not follow the stamps.
absl::Status CheckOrder(const CsvTable& table) {
  std::vector<size_t> numbers(table.rows());
  for (size_t row = 0; row < table.rows(); ++row) {
    if (!absl::SimpleAtoi(table.Text(row, "index"), &numbers[row])) return absl::OkStatus();
  }
  const auto [lowest, highest] = std::ranges::minmax(numbers);
  const size_t unsorted = std::ranges::is_sorted_until(numbers) - numbers.begin();
  if (lowest > 1 || highest - lowest + 1 != numbers.size() || unsorted == numbers.size()) {
    return absl::OkStatus();
  }
  return table.Error(unsorted,
                     "the rows' numbers are out of order, but labels go to the stamps in "
                     "the table's order; sort it, or remove that column");
}

absl::Status AddById(const CsvTable& table, size_t row, const Label& label, LabelsById& labels) {
  static const RE2 kRounded(R"(\d+[.,]\d+([eE]\+?\d+)?)");
  const std::string_view id = table.Text(row, "candid");
  if (RE2::FullMatch(id, kRounded)) {
    return table.Error(
        row, absl::StrCat("the id ", id,
                          " was saved as a real number, which loses digits; keep ids as text"));
  }
  if (labels.emplace(id, label).first->second.real == label.real) return absl::OkStatus();
  return table.Error(row, absl::StrCat(id, " has both labels"));
}

absl::StatusOr<CsvTable> ReadTable(const std::string& path, std::vector<ColumnNames> columns) {
  columns.insert(columns.begin(), {{"label", "labels"},
                                   {"group"},
                                   {"snr", "sn"},
                                   {"magnitude", "mag"},
                                   {"index", "row", "idx"}});
  RB_ASSIGN_OR_RETURN(CsvTable table, CsvTable::Read(path, columns));
  if (!table.Has("label")) return table.LacksColumns("one named label");
  return table;
}

absl::StatusOr<std::vector<Label>> JoinOnIds(const CsvTable& table,
                                             const std::vector<Label>& labels,
                                             const std::vector<std::string>& ids) {
  LabelsById rows;
  for (size_t row = 0; row < labels.size(); ++row) {
    RB_RETURN_IF_ERROR(AddById(table, row, labels[row], rows));
  }
  std::vector<Label> joined;
  for (const std::string& id : ids) {
    const auto row = rows.find(id);
    if (row == rows.end()) {
      return table.Error(absl::StrCat("it has no row for the alert ", id,
                                      "; to pair labels with alerts ",
                                      "by their order, remove its column of ids"));
    }
    joined.push_back(row->second);
  }
  return joined;
}

}  // namespace

absl::StatusOr<std::vector<Label>> ReadLabels(const std::string& path, size_t stamps,
                                              const std::vector<std::string>& ids) {
  std::vector<ColumnNames> columns;
  if (!ids.empty()) columns.push_back({"candid", "diasourceid", "id"});
  RB_ASSIGN_OR_RETURN(const CsvTable table, ReadTable(path, columns));
  std::vector<Label> labels;
  for (size_t row = 0; row < table.rows(); ++row) {
    RB_ASSIGN_OR_RETURN(labels.emplace_back(), ReadLabel(table, row));
  }
  if (table.Has("candid")) return JoinOnIds(table, labels, ids);
  if (labels.size() == stamps) {
    RB_RETURN_IF_ERROR(CheckOrder(table));
    return labels;
  }
  const std::string counts =
      absl::StrCat("there are ", labels.size(), " labels but ", stamps, " stamps");
  if (labels.empty()) return table.Error(counts);
  return table.Error(
      std::min(stamps, labels.size() - 1),
      absl::StrCat(labels.size() > stamps ? "no stamp is left: " : "it ends early: ", counts));
}

absl::StatusOr<std::optional<LabelsById>> ReadScoredLabels(const std::string& path,
                                                           const std::vector<std::string>& stamps) {
  RB_ASSIGN_OR_RETURN(const CsvTable table,
                      ReadTable(path, {{"candid", "diasourceid", "id"}, {"verdict"}}));
  if (!table.Has("candid") || table.rows() == 0) return std::nullopt;
  // One file may also have a table in its own order, with ids of the user's.
  const std::string file = std::filesystem::path(stamps[0]).filename();
  const bool names_file = absl::StrContains(table.Text(0, "candid"), file + ":");
  std::error_code ignored;
  const bool one_file = stamps.size() == 1 && !std::filesystem::is_directory(stamps[0], ignored);
  if (one_file && !names_file && !table.Has("verdict")) return std::nullopt;
  LabelsById labels;
  for (size_t row = 0; row < table.rows(); ++row) {
    if (table.Text(row, "label").empty()) continue;
    RB_ASSIGN_OR_RETURN(const Label label, ReadLabel(table, row));
    RB_RETURN_IF_ERROR(AddById(table, row, label, labels));
  }
  if (labels.empty()) return table.Error("no row has a label");
  return labels;
}

}  // namespace rbserve
