// SExtractor's catalogues: ASCII_HEAD, FITS_1.0 and FITS_LDAC, and tables of positions.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/formats/sky_position.h"
#include "common/image/image.h"

namespace rbserve {

// NaN where the catalogue has no such column, or no value in it.
struct CatalogueRow {
  Position position;
  double number = NAN;
  double flux = NAN;  // FLUX_AUTO.
  double flux_error = NAN;
  double flags = NAN;
  double fwhm = NAN;
  double class_star = NAN;
  double isophotal_area = NAN;
  std::optional<SkyPosition> sky;  // Only in a catalogue with no pixels, whose `position` is NaN.
};

// A selector, as in "cat.fits[4]", chooses among the tables of a mosaic. Errors name the file.
absl::StatusOr<std::vector<CatalogueRow>> ReadCatalogue(const std::string& name);

}  // namespace rbserve
