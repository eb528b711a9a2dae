#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "common/sky/detect.h"

namespace rbserve {

// A frame's PSF, as the median of its bright stars. Each part of a frame that has stars enough gets
// its own. Safe to call from many threads.
class Psf {
 public:
  static absl::StatusOr<Psf> Measure(const Detections& found);

  // A source of flux 1 at `position`, in a square centred on the pixel nearest that.
  Image Draw(Position position) const;

 private:
  Psf() = default;

  int cells_ = 1;  // On each axis.
  Position cell_size_;
  std::vector<Image> models_;  // Centred, with a margin of zeros.
};

}  // namespace rbserve
