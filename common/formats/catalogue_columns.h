// The readers behind ReadCatalogue.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/formats/fits_images.h"

namespace rbserve {

inline constexpr const char* kPositionColumns =
    "X_IMAGE and Y_IMAGE, XWIN_IMAGE and YWIN_IMAGE, x and y (all from 1), xcentroid and ycentroid "
    "(from 0), or ra and dec; SExtractor names its columns with CATALOG_TYPE ASCII_HEAD";

struct CatalogueColumns {
  // Those of the wanted columns that a file has, all of one length. Names are in capitals.
  std::map<std::string, std::vector<double>> values;
  std::vector<std::string> headings;  // Of all its columns.
};

// Errors name the file.
absl::StatusOr<CatalogueColumns> ReadTextColumns(const std::filesystem::path& path,
                                                 const std::vector<std::string>& wanted);
absl::StatusOr<CatalogueColumns> ReadFitsColumns(const FitsName& name,
                                                 const std::vector<std::string>& wanted);

}  // namespace rbserve
