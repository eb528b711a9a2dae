#pragma once

#include <optional>
#include <vector>

#include "common/frames/astrometry.h"
#include "common/sky/point_index.h"
#include "trainer/sets/object_table.h"

namespace rbserve {

// Finds a difference's detections near known objects. For one thread.
class CrossMatch {
 public:
  // `pixel_scale` is in arcseconds, and replaces the WCS's.
  CrossMatch(const SubtractedFrame& frame, std::optional<double> pixel_scale);

  // With neither a WCS nor a pixel scale, the stars' FWHM is taken for 2 arcseconds.
  bool scale_is_assumed() const { return scale_is_assumed_; }
  double pixel_scale() const { return pixel_scale_; }

  // The detections within `arcseconds`, nearest first. `to_frame` places the object's x and y.
  // Fails for an object that has only RA and Dec, in a frame that has no WCS.
  absl::StatusOr<std::vector<size_t>> Near(const KnownObject& object, double arcseconds,
                                           const Transform& to_frame = {}) const;

 private:
  struct OnSky {
    SkyPosition at;
    size_t detection = 0;
  };

  PointIndex pixels_;
  absl::StatusOr<std::vector<OnSky>> sky_;  // By declination.
  double pixel_scale_ = 0;
  bool scale_is_assumed_ = false;
};

}  // namespace rbserve
