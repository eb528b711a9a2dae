#include "common/frames/astrometry.h"

#include "common/base/status.h"
#include "common/frames/given_difference.h"

namespace rbserve {

absl::StatusOr<Astrometry> Astrometry::Of(const SubtractedFrame& frame) {
  RB_RETURN_IF_ERROR(CheckSameWcs(frame.science.frame, frame.difference.frame));
  absl::Status why;
  for (const WcsHeader* header :
       {&frame.difference.frame.wcs, &frame.science.frame.wcs, &frame.reference_wcs}) {
    absl::StatusOr<Wcs> wcs = Wcs::FromHeader(*header);
    if (wcs.ok() && header != &frame.reference_wcs) return Astrometry(*std::move(wcs));
    if (wcs.ok()) {
      return Astrometry(*std::move(wcs), frame.alignment->to_reference,
                        frame.alignment->to_science);
    }
    if (why.ok() || absl::IsNotFound(why)) why = wcs.status();
  }
  return why;
}

std::optional<Position> Astrometry::ToPixel(SkyPosition sky) {
  const std::optional<Position> in_wcs = wcs_.ToPixel(sky);
  if (!in_wcs) return std::nullopt;
  const Position at = from_wcs_(*in_wcs);
  // Far off the frame, a distortion's polynomial may fold back onto it.
  const std::optional<SkyPosition> back = ToSky(at);
  if (!back || !(ArcsecondsBetween(*back, sky) <= ArcsecondsPerPixel(at))) return std::nullopt;
  return at;
}

std::optional<double> Astrometry::ArcsecondsPerPixel(Position at) {
  const std::optional<SkyPosition> here = ToSky(at);
  const std::optional<SkyPosition> next = ToSky({at.x + 1, at.y});
  if (!here || !next) return std::nullopt;
  return ArcsecondsBetween(*here, *next);
}

}  // namespace rbserve
