#include "common/formats/stamp_file.h"

#include <algorithm>
#include <fstream>

#include "common/base/files.h"
#include "common/base/status.h"
#include "common/formats/fits_images.h"
#include "common/formats/fits_stamps.h"
#include "common/formats/npy.h"

namespace rbserve {
namespace {

struct Format {
  std::string_view magic;
  absl::StatusOr<std::unique_ptr<StampFile>> (*open)(const std::string&, const StampOptions&);
};

constexpr std::array kFormats = {
    Format{"\x93NUMPY", OpenNpyStamps}, Format{"SIMPLE", OpenFitsStamps},
    Format{"\x1f\x8b", OpenFitsStamps},  // gzip
    Format{"\x1f\x9d", OpenFitsStamps},  // compress
    Format{"BZh", OpenFitsStamps},
};

}  // namespace

absl::StatusOr<std::unique_ptr<StampFile>> OpenStampFile(const std::string& name,
                                                         const StampOptions& options) {
  const fs::path path = FitsName::Parse(name).path;
  RB_RETURN_IF_ERROR(CheckInputFile(path));
  std::string start(8, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), start.size());
  for (const Format& format : kFormats) {
    if (start.starts_with(format.magic)) return About(name, format.open(name, options));
  }
  return Invalid(name, ": this is neither a .npy file nor a FITS file");
}

}  // namespace rbserve
