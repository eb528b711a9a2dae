#include "common/formats/csv.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/base/printable.h"
#include "common/base/status.h"
#include "re2/re2.h"

namespace rbserve {

std::string CsvText(std::string_view text) {
  static const RE2 kFormula(R"(^ *[=+\-@])", RE2::Latin1);
  static const RE2 kNumber(R"([+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?)");
  // Where the comma is decimal, a spreadsheet starts a cell at each semicolon, quoted or not.
  static const RE2 kAfterSemicolon(R"(;( *)("*[ "]*[=+\-@]))", RE2::Latin1);
  std::string safe = Printable(text);
  if (safe.find(';') != std::string::npos) RE2::GlobalReplace(&safe, kAfterSemicolon, R"(;\1'\2)");
  if (RE2::PartialMatch(safe, kFormula) && !RE2::FullMatch(safe, kNumber)) safe.insert(0, "'");
  return safe;
}

std::string CsvField(std::string_view text) {
  std::string field = CsvText(text);
  if (field.find_first_of(",\"") == std::string::npos) return field;
  return absl::StrCat("\"", absl::StrReplaceAll(field, {{"\"", "\"\""}}), "\"");
}

absl::StatusOr<std::vector<CsvRecord>> SplitCsv(std::string_view text, char delimiter,
                                                size_t most) {
  std::vector<CsvRecord> records;
  size_t line = 1;
  CsvRecord record{line, {""}};
  bool quoted = false;
  for (size_t i = 0; i <= text.size() && records.size() < most; ++i) {
    const auto at = [&](size_t index) { return index < text.size() ? text[index] : '\n'; };
    if (at(i) == '\r' && at(i + 1) == '\n') continue;
    const char next = at(i) == '\r' ? '\n' : at(i);
    line += next == '\n';
    std::string& field = record.fields.back();
    if (quoted && next == '"' && at(i + 1) == '"') {
      field += text[i++];
    } else if (next == '"' && (quoted || field.empty())) {
      quoted = !quoted;
    } else if (quoted || (next != delimiter && next != '\n')) {
      if (quoted || next != ' ' || !field.empty()) field += next;
    } else if (next == delimiter) {
      if (delimiter != ' ' || !field.empty()) record.fields.emplace_back();
    } else {
      for (std::string& cell : record.fields) absl::StripAsciiWhitespace(&cell);
      if (!std::ranges::all_of(record.fields, &std::string::empty)) {
        records.push_back(std::move(record));
      }
      record = {line, {""}};
    }
  }
  if (quoted) return Invalid("line ", record.line, " opens a quote that is never closed");
  return records;
}

}  // namespace rbserve
