// A FITS file's name, and the images in it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/formats/fits_file.h"
#include "common/formats/image_hdu.h"

namespace rbserve {

// "file.fits[SCI,2][3]" is a path and two selectors, unless a file has that very name.
struct FitsName {
  static FitsName Parse(const std::string& name);

  std::filesystem::path path;
  std::vector<std::string> selectors;
};

// "a.fits.fz" gives "a".
std::string WithoutFitsEndings(std::string name);

// For the current HDU. cfitsio takes a file that ends early for one with fewer HDUs.
absl::Status CheckComplete(FitsFile& file);

// Fails if there are none, or if the file is cut off.
absl::StatusOr<std::vector<ImageHdu>> ListImages(FitsFile& file);

}  // namespace rbserve
