#include "common/formats/sky_columns.h"

#include <cmath>

#include "common/base/status.h"

namespace rbserve {
namespace {

absl::StatusOr<std::optional<double>> ReadAngle(const CsvTable& table, size_t row,
                                                const std::string& column) {
  const std::string_view cell = table.Text(row, column);
  const bool is_ra = column == "ra";
  std::optional<double> degrees = ParseSexagesimal(cell);
  if (!degrees) {
    RB_ASSIGN_OR_RETURN(degrees, table.Number(row, column));
  } else if (is_ra && cell.find('d') == std::string::npos && cell.find("°") == std::string::npos) {
    *degrees *= 15;
  }
  if (degrees && std::abs(*degrees) > (is_ra ? 360 : 90)) {
    return table.Error(row, absl::StrCat(column, " is ", cell, ", which is not on the sky"));
  }
  return degrees;
}

}  // namespace

ColumnNames RaNames() { return {"ra", "radeg", "raj2000", "raicrs", "alphaj2000"}; }

ColumnNames DecNames() {
  return {"dec", "decdeg", "de", "dej2000", "decj2000", "deicrs", "deltaj2000"};
}

absl::StatusOr<std::optional<SkyPosition>> ReadSkyPosition(const CsvTable& table, size_t row) {
  RB_ASSIGN_OR_RETURN(const std::optional<double> ra, ReadAngle(table, row, "ra"));
  RB_ASSIGN_OR_RETURN(const std::optional<double> dec, ReadAngle(table, row, "dec"));
  if (!ra || !dec) return std::nullopt;
  return SkyPosition{*ra, *dec};
}

}  // namespace rbserve
