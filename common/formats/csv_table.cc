#include "common/formats/csv_table.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "common/base/files.h"
#include "common/base/status.h"
#include "common/formats/text_file.h"
#include "re2/re2.h"

namespace rbserve {
namespace {

constexpr size_t kLastHeaderRow = 200;

// "RA (deg)" is "ra". Other units stay in the name, so that hours are never taken for degrees.
std::string Spelling(std::string_view heading) {
  static const RE2 kUnit(R"([(\[](deg(rees?)?|pix(els?)?|px|mag|j2000|icrs|hms|dms)[)\]])");
  std::string name = absl::AsciiStrToLower(heading);
  RE2::GlobalReplace(&name, kUnit, "");
  std::erase_if(name, [](char letter) { return !absl::ascii_isalnum(letter); });
  return name;
}

struct Header {
  char delimiter = ',';
  size_t row = 0;
  std::multimap<std::string, size_t> indices;
};

Header FindHeader(std::string_view text, const std::vector<ColumnNames>& columns) {
  Header best;
  for (const char delimiter : {',', ';', '\t', '|', ' '}) {
    const auto records = SplitCsv(text, delimiter, kLastHeaderRow);
    for (size_t row = 0; records.ok() && row < records->size(); ++row) {
      std::vector<std::string> fields = (*records)[row].fields;
      if (delimiter == ' ' && fields[0] == "#") fields.erase(fields.begin());
      Header header{delimiter, row};
      std::ranges::transform(fields, fields.begin(), Spelling);
      for (const ColumnNames& names : columns) {
        const auto name = std::ranges::find_first_of(names, fields);
        for (size_t i = 0; name != names.end() && i < fields.size(); ++i) {
          if (fields[i] == *name) header.indices.emplace(names[0], i);
        }
      }
      // Any sentence splits at its spaces, so they count only where nothing else gives a header.
      if (delimiter == ' ' && !best.indices.empty() && best.delimiter != ' ') break;
      if (header.indices.size() > best.indices.size()) best = std::move(header);
    }
  }
  return best;
}

bool IsComment(const CsvRecord& record, size_t width) {
  const std::string& first = record.fields[0];
  return first == "#" || first.starts_with("# ") ||
         (first.starts_with('#') && record.fields.size() != width);
}

// Such as 1,234 or 1.234, which is a whole number in one country and a fraction in another.
bool MayBeThousands(std::string_view cell) {
  static const RE2 kThousands(R"([+-]?[1-9]\d{0,2}[.,]\d{3})");
  return RE2::FullMatch(cell, kThousands);
}

bool ShowsDecimalComma(std::string_view cell) {
  static const RE2 kFraction(R"([+-]?\d+,\d+([eE][+-]?\d+)?)");
  return RE2::FullMatch(cell, kFraction) && !MayBeThousands(cell);
}

// Where no heading is known: the first early row that is as wide as any.
std::vector<std::string> GuessHeadings(std::string_view text) {
  std::vector<std::string> widest;
  for (const char delimiter : {',', ';', '\t', '|', ' '}) {
    if (delimiter == ' ' && widest.size() > 1) break;
    for (CsvRecord& record :
         SplitCsv(text, delimiter, kLastHeaderRow).value_or(std::vector<CsvRecord>())) {
      if (record.fields[0].starts_with('#')) continue;
      if (record.fields.size() > widest.size()) widest = std::move(record.fields);
    }
  }
  return widest;
}

}  // namespace

std::string DescribeLackingColumns(const std::vector<std::string>& headings,
                                   std::string_view wanted) {
  constexpr size_t kLongest = 400;
  std::string listed = absl::StrJoin(headings, ", ");
  if (listed.size() > kLongest) listed.replace(kLongest, std::string::npos, "...");
  return absl::StrCat(listed.empty() ? "it has no columns" : "its columns are " + listed,
                      ", but it needs ", wanted);
}

absl::StatusOr<CsvTable> CsvTable::Read(const fs::path& path,
                                        const std::vector<ColumnNames>& columns,
                                        std::string_view wanted) {
  RB_ASSIGN_OR_RETURN(const std::string text, ReadText(path));
  CsvTable table;
  table.path_ = path;
  RB_RETURN_IF_ERROR(table.Parse(text, columns, wanted));
  return table;
}

absl::Status CsvTable::Parse(std::string_view text, const std::vector<ColumnNames>& columns,
                             std::string_view wanted) {
  if (text.find('\0') != std::string_view::npos) {
    return Error("this is not a text table; save it as CSV in UTF-8");
  }
  const Header header = FindHeader(text, columns);
  RB_ASSIGN_OR_RETURN(records_, About(path_.string(), SplitCsv(text, header.delimiter, SIZE_MAX)));
  if (header.indices.empty()) {
    const auto name = [](std::string* out, const ColumnNames& names) { *out += names[0]; };
    headings_ = GuessHeadings(text);
    if (!wanted.empty()) return LacksColumns(wanted);
    return LacksColumns("a header row that names its columns, from: " +
                        absl::StrJoin(columns, ", ", name));
  }
  for (const auto& [name, index] : header.indices) {
    if (!indices_.emplace(name, index).second) {
      return Error(header.row, absl::StrCat("two columns are named ", name));
    }
  }
  const std::vector<std::string>& headings = headings_ = records_[header.row].fields;
  records_.erase(records_.begin(), records_.begin() + header.row + 1);
  // Tables that were joined end to end repeat their header.
  std::erase_if(records_, [&](const CsvRecord& record) {
    return IsComment(record, headings.size()) || record.fields == headings;
  });
  for (size_t row = 0; row < rows(); ++row) {
    std::vector<std::string>& fields = records_[row].fields;
    while (fields.back().empty()) fields.pop_back();
    if (fields.size() > headings.size()) {
      return Error(row, absl::StrCat("it has ", fields.size(), " cells but the header has ",
                                     headings.size(), "; put quotes around a cell that holds '",
                                     std::string(1, header.delimiter), "'"));
    }
    for (const auto& [name, index] : indices_) {
      decimal_comma_ = decimal_comma_ || ShowsDecimalComma(Text(row, name));
    }
  }
  return absl::OkStatus();
}

std::string_view CsvTable::Text(size_t row, const std::string& column) const {
  const auto index = indices_.find(column);
  const std::vector<std::string>& fields = records_[row].fields;
  if (index == indices_.end() || index->second >= fields.size()) return {};
  return fields[index->second];
}

absl::StatusOr<std::optional<double>> CsvTable::Number(size_t row,
                                                       const std::string& column) const {
  static const RE2 kAbsent(R"((?i)|nan|na|#?n/a|null|none|--?)");
  static const RE2 kGrouped(R"([+-]?\d{1,3}(,\d{3})+\.\d*)");
  const std::string_view cell = Text(row, column);
  if (RE2::FullMatch(cell, kAbsent)) return std::nullopt;
  std::string number = absl::StrReplaceAll(cell, {{"\u2212", "-"}});
  const bool has_comma = number.find(',') != std::string::npos;
  if (MayBeThousands(number) && has_comma != decimal_comma_) {
    return Error(row, absl::StrCat(column, " is ", cell, ", which may be thousands or a fraction; ",
                                   "write numbers with a decimal point and nothing else"));
  }
  absl::StrReplaceAll({{",", RE2::FullMatch(number, kGrouped) ? "" : "."}}, &number);
  double value = 0;
  if (absl::SimpleAtod(number, &value) && std::isfinite(value)) return value;
  return Error(row, absl::StrCat(column, " is \"", cell, "\", which is not a number"));
}

absl::Status CsvTable::LacksColumns(std::string_view wanted) const {
  return Error(DescribeLackingColumns(headings_, wanted));
}

absl::Status CsvTable::Error(std::string_view message) const {
  return Invalid(path_.string(), ": ", message);
}

absl::Status CsvTable::Error(size_t row, std::string_view message) const {
  return Error(absl::StrCat("line ", records_[row].line, ": ", message));
}

}  // namespace rbserve
