// Distortion as lookup tables in further HDUs, as HST's frames have it.
#pragma once

#include <array>
#include <vector>

#include "absl/status/statusor.h"
#include "common/formats/header_cards.h"
#include "common/formats/image_hdu.h"
#include "common/image/image.h"

namespace rbserve {

class FitsFile;

// Pixel offsets along one axis, on a coarse grid.
struct LookupTable {
  enum class Stage { kDetector, kOptics };  // D2IMARR, and then WCSDVARR.

  Stage stage = Stage::kDetector;
  int axis = 0;  // From 0.
  Image offsets;
  std::array<double, 2> crpix{};
  std::array<double, 2> crval{};
  std::array<double, 2> cdelt{};
};

// Those that `header` names. It moves `file`, whose images are `images`.
absl::StatusOr<std::vector<LookupTable>> ReadLookupTables(FitsFile& file, const HeaderCards& header,
                                                          const std::vector<ImageHdu>& images);

// Names them in the current HDU, whose pixels are written, and appends them.
absl::Status WriteLookupTables(FitsFile& file, const std::vector<LookupTable>& tables);

Position ApplyLookupTables(const std::vector<LookupTable>& tables, Position at);

}  // namespace rbserve
