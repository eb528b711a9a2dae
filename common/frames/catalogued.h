// A user's catalogue as a frame's detections.
#pragma once

#include <vector>

#include "common/formats/catalogue.h"
#include "common/frames/subtractor.h"

namespace rbserve {

struct Catalogued {
  // Whether enough of its rows lie on our own detections for it to be of this frame.
  bool fits = false;
  size_t matches = 0;
  // One for each row, at the row's position, which may be off the frame. All else is measured from
  // the pixels, and `area` is as SExtractor's ISOAREA_IMAGE.
  std::vector<Source> sources;
};

// With RA and Dec turned into the pixels of `frame`. Errors name the file.
absl::StatusOr<std::vector<CatalogueRow>> ReadCatalogueOn(const std::string& name,
                                                          const SubtractedFrame& frame);

// `threshold` is the one that `frame` was detected at.
Catalogued MeasureAt(const std::vector<CatalogueRow>& rows, const DetectedFrame& frame,
                     float threshold);

// Why a catalogue does not fit.
std::string DescribeMisfit(const Catalogued& catalogued);

}  // namespace rbserve
