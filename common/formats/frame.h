// Whole frames in FITS files. Errors start with the file's name.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "common/formats/calibration.h"
#include "common/image/candidate.h"

namespace rbserve {

struct Frame {
  Image image;
  Calibration calibration;
  std::optional<double> mjd;
  std::string header;  // 80-column cards.
};

// `name` may end in a selector, as in "file.fits[SCI,2]". Without one, `role` chooses among
// extensions that are named for their planes. Fill values come back as missing pixels.
absl::StatusOr<Frame> ReadFrame(const std::string& name, Plane role);

// An image whose non-zero pixels are bad.
absl::StatusOr<Image> ReadMask(const std::string& name);
absl::Status ApplyMask(const Image& mask, Image& image);

// As float32, with the calibration, the date and the WCS. The file appears whole or not at all.
absl::Status WriteFrame(const Frame& frame, const std::filesystem::path& path, bool overwrite);

}  // namespace rbserve
