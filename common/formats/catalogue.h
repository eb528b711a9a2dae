// SExtractor's catalogues: ASCII_HEAD, FITS_1.0 and FITS_LDAC, and the same columns as CSV.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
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
};

// A selector, as in "cat.fits[4]", chooses among the tables of a mosaic. Errors name the file.
absl::StatusOr<std::vector<CatalogueRow>> ReadCatalogue(const std::string& name);

}  // namespace rbserve
