// Whole frames in FITS files. Errors start with the file's name.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "common/formats/calibration.h"
#include "common/formats/mask.h"
#include "common/formats/wcs.h"
#include "common/image/candidate.h"

namespace rbserve {

struct Frame {
  Image image;
  Calibration calibration;
  std::optional<double> mjd;  // See ReadMjd.
  WcsHeader wcs;

  // Why those are absent, where the header has cards for them.
  absl::Status zero_point_doubt;
  absl::Status mjd_doubt;
  // See ReadHotpantsFluxScale.
  absl::StatusOr<double> flux_scale = absl::NotFoundError("");
  std::optional<Mask> own_mask;  // From the file's MASK or DQ extension, and not yet applied.
  bool is_bayer = false;         // From a colour camera's raw pixels.
};

// `name` may end in a selector, as in "file.fits[SCI,2]". Without one, `role` chooses among
// extensions that are named for their planes. The pixels come back linear, and fill values as
// missing. `mask_bits` overrides the header's for the frame's own mask.
absl::StatusOr<Frame> ReadFrame(const std::string& name, Plane role,
                                std::optional<MaskBits> mask_bits = {});

// How many pixels that would have, from the header alone. 0 where it cannot be read.
int64_t CountFramePixels(const std::string& name, Plane role);

// Its non-zero pixels are set, less those that have only bits which do not mask.
absl::StatusOr<Mask> ReadMask(const std::string& name, std::optional<MaskBits> bits = {});

// Makes a Pan-STARRS stack linear, if `image` is from one in the current HDU.
void UndoAsinhScaling(FitsFile& file, Image& image);

// As float32, with the calibration, the date and the WCS. The file appears whole or not at all.
absl::Status WriteFrame(const Frame& frame, const std::filesystem::path& path, bool overwrite);

}  // namespace rbserve
