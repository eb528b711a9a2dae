#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "common/base/status.h"
#include "common/formats/catalogue_columns.h"

namespace rbserve {
namespace {

// Each takes a few dozen bytes of memory.
constexpr int64_t kMostRows = 20'000'000;

absl::StatusOr<int> ChooseTable(FitsFile& file, const FitsName& name) {
  std::vector<int> tables;
  for (int hdu = 1;; ++hdu) {
    const absl::Status moved = file.MoveTo(hdu);
    if (absl::IsOutOfRange(moved)) break;
    RB_RETURN_IF_ERROR(moved);
    RB_RETURN_IF_ERROR(CheckComplete(file));
    RB_ASSIGN_OR_RETURN(const std::vector<int64_t> shape, file.ImageShape());
    if (shape.empty() && file.Text("TFIELDS") && file.Text("EXTNAME") != "LDAC_IMHEAD") {
      tables.push_back(hdu);
    }
  }
  if (tables.empty()) return Invalid("the file holds no table of sources");
  if (name.selectors.empty() && tables.size() == 1) return tables[0];
  int chosen = 0;
  if (name.selectors.size() == 1 && absl::SimpleAtoi(name.selectors[0], &chosen) &&
      std::ranges::count(tables, chosen) > 0) {
    return chosen;
  }
  return Invalid("choose a table by its number, as in ", name.path.filename().string(), "[",
                 tables[0], "], from ", absl::StrJoin(tables, ", "));
}

absl::StatusOr<CatalogueColumns> Read(const FitsName& name,
                                      const std::vector<std::string>& wanted) {
  RB_ASSIGN_OR_RETURN(FitsFile file, FitsFile::Open(name.path));
  RB_ASSIGN_OR_RETURN(const int hdu, ChooseTable(file, name));
  RB_RETURN_IF_ERROR(file.MoveTo(hdu));
  int status = 0;
  LONGLONG rows = 0;
  fits_get_num_rowsll(file.handle(), &rows, &status);
  if (rows > kMostRows) return Invalid("it has ", rows, " rows but the limit is ", kMostRows);
  CatalogueColumns columns;
  for (int i = 1; i <= file.Number("TFIELDS"); ++i) {
    columns.headings.push_back(file.Text(absl::StrCat("TTYPE", i)).value_or(""));
  }
  for (std::string column : wanted) {
    int number = 0;
    if (int absent = 0;
        fits_get_colnum(file.handle(), CASEINSEN, column.data(), &number, &absent)) {
      if (absent == COL_NOT_UNIQUE) return Invalid("two columns are named ", column);
      continue;
    }
    LONGLONG repeat = 0;
    int type = 0;
    fits_get_coltypell(file.handle(), number, &type, &repeat, nullptr, &status);
    if (type < 0 || type == TSTRING || repeat != 1) {
      // They are needed only where there are no pixel positions.
      if (column == "RA" || column == "DEC") continue;
      return Invalid("its column ", column, " is not one number a row");
    }
    std::vector<double>& values = columns.values[column] = std::vector<double>(rows);
    int any_missing = 0;
    fits_read_col_dbl(file.handle(), number, 1, 1, rows, NAN, values.data(), &any_missing, &status);
  }
  RB_RETURN_IF_ERROR(FitsStatus(status));
  return columns;
}

}  // namespace

absl::StatusOr<CatalogueColumns> ReadFitsColumns(const FitsName& name,
                                                 const std::vector<std::string>& wanted) {
  return About(name.path.string(), Read(name, wanted));
}

}  // namespace rbserve
