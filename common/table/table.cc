#include "common/table/table.h"

#include <CLI/CLI.hpp>
#include <climits>
#include <cmath>
#include <format>
#include <nlohmann/json.hpp>

#include "absl/functional/overload.h"
#include "absl/strings/str_join.h"
#include "common/formats/csv.h"

namespace rbserve {
namespace {

using Json = nlohmann::ordered_json;

std::string ToCsv(const Cell& cell) {
  return std::visit(absl::Overload{[](std::monostate) { return std::string(); },
                                   [](const std::string& text) { return CsvField(text); },
                                   [](const std::vector<std::string>& words) {
                                     return CsvField(absl::StrJoin(words, " "));
                                   },
                                   [](auto number) { return std::format("{}", number); }},
                    cell);
}

Json ToJson(const Cell& cell) {
  return std::visit(absl::Overload{[](std::monostate) { return Json(); },
                                   [](const auto& value) { return Json(value); }},
                    cell);
}

}  // namespace

Cell Rounded(std::optional<double> value, int decimals) {
  if (!value || !std::isfinite(*value)) return {};
  const double scale = std::pow(10, decimals);
  return std::round(*value * scale) / scale;
}

Cell Exact(float value) {
  if (!std::isfinite(value)) return {};
  return std::strtod(std::format("{}", value).c_str(), nullptr);
}

void AddFormatOption(CLI::App& app, Format& format) {
  app.add_option_function<std::string>(
         "--format",
         [&](const std::string& name) { format = name == "json" ? Format::kJson : Format::kCsv; },
         "CSV, the default, or JSON Lines")
      ->check(CLI::IsMember({"csv", "json"}));
}

Table::Table(std::ostream& out, Format format, std::vector<std::string> columns)
    : out_(out), format_(format), columns_(std::move(columns)) {
  if (format_ == Format::kCsv) WriteLine(absl::StrJoin(columns_, ","));
}

void Table::Print(const std::vector<Cell>& row) {
  std::string line;
  if (format_ == Format::kCsv) {
    for (size_t i = 0; i < row.size(); ++i) absl::StrAppend(&line, i > 0 ? "," : "", ToCsv(row[i]));
  } else {
    Json object;
    for (size_t i = 0; i < row.size(); ++i) object[columns_[i]] = ToJson(row[i]);
    // In ASCII, so that no control character is left raw. A file's name need not be UTF-8.
    line = object.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
  }
  WriteLine(std::move(line));
}

// The stream would flush in the middle of a row. Whole rows of up to PIPE_BUF are written
// atomically, so a run that is killed leaves none cut short.
void Table::WriteLine(std::string line) {
  line += '\n';
  if (unflushed_ + line.size() >= PIPE_BUF) {
    out_.flush();
    unflushed_ = 0;
  }
  out_ << line;
  unflushed_ += line.size();
}

}  // namespace rbserve
