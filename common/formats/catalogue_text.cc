#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/base/status.h"
#include "common/formats/catalogue_columns.h"
#include "common/formats/sky_columns.h"
#include "common/formats/text_file.h"
#include "re2/re2.h"

namespace rbserve {
namespace {

// Each name's place in a row, from 0. A vector's further values have no line of their own.
using Places = std::map<std::string, size_t>;

// Such as "#   8 FLUX_APER   Flux vector within fixed circular aperture(s)   [count]".
std::optional<Places::value_type> HeaderLine(std::string_view line) {
  static const RE2 kLine(R"(#\s*([1-9]\d{0,8})\s+([A-Z][A-Z0-9_]*)(?:\s.*)?)", RE2::Latin1);
  size_t number = 0;
  std::string name;
  if (!RE2::FullMatch(line, kLine, &number, &name)) return std::nullopt;
  return Places::value_type(std::move(name), number - 1);
}

class AsciiHead {
 public:
  explicit AsciiHead(const std::vector<std::string>& wanted) : wanted_(wanted) {}

  absl::Status Parse(std::string_view text) {
    size_t number = 0;
    const char ending = text.find('\n') == std::string_view::npos ? '\r' : '\n';
    for (const std::string_view raw : absl::StrSplit(text, ending)) {
      ++number;
      const std::string_view line = absl::StripAsciiWhitespace(raw);
      if (line.empty()) continue;
      if (line.starts_with('#')) {
        RB_RETURN_IF_ERROR(AtLine(number, AddHeader(line)));
      } else if (found()) {
        const size_t length = absl::StripTrailingAsciiWhitespace(raw).size();
        // SExtractor's rows are all as long, so one that is short and unfinished has lost digits.
        if (raw.end() == text.end() && rows_ > 1 && shortest_ == longest_ && length < shortest_) {
          return AtLine(number, absl::DataLossError("the file is cut off"));
        }
        shortest_ = std::min(shortest_, length);
        longest_ = std::max(longest_, length);
        RB_RETURN_IF_ERROR(AtLine(number, AddRow(line)));
      }
    }
    return absl::OkStatus();
  }

  bool found() const { return !places_.empty(); }
  CatalogueColumns Take() { return std::move(columns_); }

 private:
  static absl::Status AtLine(size_t number, const absl::Status& status) {
    return status.ok() ? status : About(absl::StrCat("line ", number), status);
  }

  absl::Status AddHeader(std::string_view line) {
    const auto column = HeaderLine(line);
    // Before column 1, and after the rows have begun, it may be any comment.
    if (!column || (!found() && column->second > 0)) return absl::OkStatus();
    const auto known = places_.find(column->first);
    if (known != places_.end() && known->second != column->second) {
      return Invalid("two columns are named ", column->first);
    }
    if (known != places_.end() || rows_ > 0) return absl::OkStatus();
    places_.insert(*column);
    fewest_cells_ = std::max(fewest_cells_, column->second + 1);
    if (std::ranges::count(wanted_, column->first) > 0) columns_.values[column->first];
    columns_.headings.push_back(column->first);
    return absl::OkStatus();
  }

  absl::Status AddRow(std::string_view line) {
    const std::vector<std::string_view> cells =
        absl::StrSplit(line, absl::ByAnyChar(" \t"), absl::SkipEmpty());
    // The last column may be a vector, so only the first row tells the width.
    if (rows_++ == 0) cells_ = std::max(cells.size(), fewest_cells_);
    if (cells.size() != cells_) {
      return Invalid("it has ", cells.size(), " values where ", cells_, " are due",
                     cells.size() < cells_ ? "; the file may be cut off" : "");
    }
    for (auto& [name, values] : columns_.values) {
      const std::string_view cell = cells[places_[name]];
      if (absl::SimpleAtod(cell, &values.emplace_back())) continue;
      return Invalid(name, " is \"", cell.substr(0, 40), "\", which is not a number");
    }
    return absl::OkStatus();
  }

  const std::vector<std::string>& wanted_;
  Places places_;
  CatalogueColumns columns_;
  size_t fewest_cells_ = 0;
  size_t cells_ = 0;
  size_t rows_ = 0;
  size_t shortest_ = SIZE_MAX;
  size_t longest_ = 0;
};

absl::StatusOr<CatalogueColumns> ReadCsvColumns(const std::filesystem::path& path,
                                                const std::vector<std::string>& wanted) {
  const auto spell = [](const std::string& name) {
    return absl::AsciiStrToLower(absl::StrReplaceAll(name, {{"_", ""}}));
  };
  // RA and Dec may be sexagesimal, and have their own spellings.
  std::vector<ColumnNames> spellings = {RaNames(), DecNames()};
  std::map<std::string, std::string> numeric;  // By spelling.
  for (const std::string& name : wanted) {
    const std::string spelling = spell(name);
    if (std::ranges::count(spellings[0], spelling) + std::ranges::count(spellings[1], spelling) >
        0) {
      continue;
    }
    if (numeric.emplace(spelling, name).second) spellings.push_back({spelling});
  }
  RB_ASSIGN_OR_RETURN(const CsvTable table, CsvTable::Read(path, spellings, kPositionColumns));
  // Where positions have other names than SExtractor's, FLAGS and the rest may mean other things.
  const bool positions_only = !table.Has("ximage") && !table.Has("xwinimage");
  CatalogueColumns columns{.headings = table.headings()};
  for (const auto& [spelling, name] : numeric) {
    if (!table.Has(spelling) || (positions_only && name[0] != 'X' && name[0] != 'Y')) continue;
    std::vector<double>& values = columns.values[name];
    for (size_t row = 0; row < table.rows(); ++row) {
      RB_ASSIGN_OR_RETURN(const std::optional<double> value, table.Number(row, spelling));
      values.push_back(value.value_or(NAN));
    }
  }
  const auto is_x = [](const auto& column) { return column.first[0] == 'X'; };
  if (std::ranges::any_of(columns.values, is_x) || !table.Has("ra") || !table.Has("dec")) {
    return columns;
  }
  std::vector<double>& ra = columns.values["RA"];
  std::vector<double>& dec = columns.values["DEC"];
  for (size_t row = 0; row < table.rows(); ++row) {
    RB_ASSIGN_OR_RETURN(const std::optional<SkyPosition> sky, ReadSkyPosition(table, row));
    ra.push_back(sky ? sky->ra : NAN);
    dec.push_back(sky ? sky->dec : NAN);
  }
  return columns;
}

}  // namespace

absl::StatusOr<CatalogueColumns> ReadTextColumns(const std::filesystem::path& path,
                                                 const std::vector<std::string>& wanted) {
  RB_ASSIGN_OR_RETURN(const std::string text, ReadText(path));
  AsciiHead catalogue(wanted);
  RB_RETURN_IF_ERROR(About(path.string(), catalogue.Parse(text)));
  return catalogue.found() ? catalogue.Take() : ReadCsvColumns(path, wanted);
}

}  // namespace rbserve
