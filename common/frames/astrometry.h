#pragma once

#include <optional>

#include "common/formats/wcs.h"
#include "common/frames/subtractor.h"

namespace rbserve {

// Where a subtracted frame's pixels are on the sky. For one thread.
class Astrometry {
 public:
  // From the first header that has a usable WCS: the difference's, whose pixels these are, the
  // science frame's, and then the reference's through the alignment. NOT_FOUND where none has any.
  static absl::StatusOr<Astrometry> Of(const SubtractedFrame& frame);

  std::optional<SkyPosition> ToSky(Position at) { return wcs_.ToSky(to_wcs_(at)); }
  std::optional<Position> ToPixel(SkyPosition sky);
  std::optional<double> ArcsecondsPerPixel(Position at);

 private:
  explicit Astrometry(Wcs wcs, const Transform& to_wcs = {}, const Transform& from_wcs = {})
      : wcs_(std::move(wcs)), to_wcs_(to_wcs), from_wcs_(from_wcs) {}

  Wcs wcs_;
  Transform to_wcs_;
  Transform from_wcs_;
};

}  // namespace rbserve
