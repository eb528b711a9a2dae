// RA and Dec in a table.
#pragma once

#include <optional>

#include "common/formats/csv_table.h"
#include "common/formats/sky_position.h"

namespace rbserve {

ColumnNames RaNames();
ColumnNames DecNames();

// Absent where either cell is. A sexagesimal RA is in hours, and a decimal one in degrees.
absl::StatusOr<std::optional<SkyPosition>> ReadSkyPosition(const CsvTable& table, size_t row);

}  // namespace rbserve
