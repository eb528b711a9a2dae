#include "common/frames/astrometry.h"

#include "common/base/status.h"

namespace rbserve {

absl::StatusOr<Astrometry> Astrometry::Of(const SubtractedFrame& frame) {
  Transform to_wcs;
  absl::StatusOr<Wcs> wcs = Wcs::FromHeader(frame.difference.frame.header);
  if (absl::IsNotFound(wcs.status())) wcs = Wcs::FromHeader(frame.science.frame.header);
  if (absl::IsNotFound(wcs.status()) && frame.alignment) {
    wcs = Wcs::FromHeader(frame.reference_header);
    to_wcs = frame.alignment->to_reference;
  }
  RB_RETURN_IF_ERROR(wcs.status());
  return Astrometry(*std::move(wcs), to_wcs);
}

std::optional<double> Astrometry::ArcsecondsPerPixel(Position at) {
  const std::optional<SkyPosition> here = ToSky(at);
  const std::optional<SkyPosition> next = ToSky({at.x + 1, at.y});
  if (!here || !next) return std::nullopt;
  return ArcsecondsBetween(*here, *next);
}

}  // namespace rbserve
