// Tables as people and spreadsheets save them. docs/inputs.md lists the forms.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "common/formats/csv.h"

namespace rbserve {

// A column's name and then its other spellings, in lower case with only letters and digits.
using ColumnNames = std::vector<std::string>;

// Such as "its columns are a, b, but it needs " and `wanted`.
std::string DescribeLackingColumns(const std::vector<std::string>& headings,
                                   std::string_view wanted);

// Errors name the file, and the line where there is one.
class CsvTable {
 public:
  // The header is the early row that names most of `columns`. Other columns are ignored.
  // Where no row names any, the error lists them all, or says what is `wanted`.
  static absl::StatusOr<CsvTable> Read(const std::filesystem::path& path,
                                       const std::vector<ColumnNames>& columns,
                                       std::string_view wanted = {});

  const std::filesystem::path& path() const { return path_; }
  size_t rows() const { return records_.size(); }
  bool Has(const std::string& column) const { return indices_.contains(column); }

  // Empty where the column is absent.
  std::string_view Text(size_t row, const std::string& column) const;
  // Absent where the column is, or where the cell is empty or says NaN, NA or the like.
  absl::StatusOr<std::optional<double>> Number(size_t row, const std::string& column) const;

  const std::vector<std::string>& headings() const { return headings_; }

  // Lists the columns that it has, and says that it needs those `wanted`.
  absl::Status LacksColumns(std::string_view wanted) const;
  absl::Status Error(std::string_view message) const;
  absl::Status Error(size_t row, std::string_view message) const;

 private:
  absl::Status Parse(std::string_view text, const std::vector<ColumnNames>& columns,
                     std::string_view wanted);

  std::filesystem::path path_;
  std::vector<std::string> headings_;
  std::map<std::string, size_t> indices_;
  std::vector<CsvRecord> records_;
  bool decimal_comma_ = false;
};

}  // namespace rbserve
