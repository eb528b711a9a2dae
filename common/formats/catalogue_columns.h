// The readers behind ReadCatalogue.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/formats/fits_images.h"

namespace rbserve {

// Those of the wanted columns that a file has, all of one length. Names are in capitals.
using CatalogueColumns = std::map<std::string, std::vector<double>>;

// Errors name the file.
absl::StatusOr<CatalogueColumns> ReadTextColumns(const std::filesystem::path& path,
                                                 const std::vector<std::string>& wanted);
absl::StatusOr<CatalogueColumns> ReadFitsColumns(const FitsName& name,
                                                 const std::vector<std::string>& wanted);

}  // namespace rbserve
