#include "trainer/sets/cross_match.h"

#include <algorithm>

#include "common/base/status.h"

namespace rbserve {

CrossMatch::CrossMatch(const SubtractedFrame& frame, std::optional<double> pixel_scale)
    : pixels_(Positions(frame.difference.found.sources)) {
  absl::StatusOr<Astrometry> astrometry = Astrometry::Of(frame);
  if (astrometry.ok()) {
    std::vector<OnSky>& sky = sky_.emplace();
    for (size_t i = 0; i < pixels_.points().size(); ++i) {
      if (const auto at = astrometry->ToSky(pixels_.points()[i])) sky.push_back({*at, i});
    }
    std::ranges::sort(sky, {}, [](const OnSky& source) { return source.at.dec; });
    const Image& image = frame.science.frame.image;
    if (!pixel_scale) {
      pixel_scale = astrometry->ArcsecondsPerPixel({image.width() / 2.0, image.height() / 2.0});
    }
  } else {
    sky_ = astrometry.status();
  }
  scale_is_assumed_ = !pixel_scale;
  pixel_scale_ = pixel_scale.value_or(2 / frame.science.found.fwhm);
}

absl::StatusOr<std::vector<size_t>> CrossMatch::Near(const KnownObject& object, double arcseconds,
                                                     const Transform& to_frame) const {
  if (object.pixel && !(object.sky && sky_.ok())) {
    return pixels_.AllWithin(to_frame(*object.pixel), arcseconds / pixel_scale_);
  }
  RB_RETURN_IF_ERROR(About("a table gives RA and Dec, which need a WCS", sky_.status()));
  std::vector<std::pair<double, size_t>> near;
  const auto declination = [](const OnSky& source) { return source.at.dec; };
  for (auto source =
           std::ranges::lower_bound(*sky_, object.sky->dec - arcseconds / 3600, {}, declination);
       source != sky_->end() && source->at.dec <= object.sky->dec + arcseconds / 3600; ++source) {
    const double distance = ArcsecondsBetween(*object.sky, source->at);
    if (distance <= arcseconds) near.emplace_back(distance, source->detection);
  }
  std::ranges::sort(near);
  std::vector<size_t> detections(near.size());
  std::ranges::transform(near, detections.begin(), &std::pair<double, size_t>::second);
  return detections;
}

}  // namespace rbserve
