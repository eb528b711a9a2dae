#pragma once

#include <algorithm>
#include <vector>

#include "common/image/image.h"

namespace rbserve {

// The same bits as SExtractor's FLAGS.
enum SourceFlag : int {
  kCrowded = 1,              // Neighbours or missing pixels cover over a tenth of the aperture.
  kBlended = 2,              // It was split from another source.
  kSaturated = 4,            // A pixel is at or above saturation.
  kTruncated = 8,            // It touches the frame's edge or a missing pixel.
  kApertureIncomplete = 16,  // The aperture runs off the frame.
};

struct Source {
  double snr() const { return flux / flux_error; }
  // False for hot pixels and for most cosmic rays, whose light did not come through the optics.
  bool IsThick() const { return thickness > 0.95; }

  Position position;  // The barycentre, or the nearest pixel to it that is not missing.
  double flux = 0;    // In a Kron aperture, as FLUX_AUTO.
  double flux_error = 0;
  float peak = 0;       // The brightest pixel, sky included.
  float fwhm = 0;       // Of a Gaussian fitted to the core, in pixels.
  float thickness = 0;  // The core's FWHM along its minor axis, from its moments.
  int area = 0;         // Pixels above the threshold.
  int flags = 0;
  // 1 if it is as compact as the frame's stars, as far as its noise can tell. It falls to 0 for
  // what is wider (galaxies) or sharper (cosmic rays, hot pixels).
  float stellarity = 0;
};

inline std::vector<Position> Positions(const std::vector<Source>& sources) {
  std::vector<Position> positions(sources.size());
  std::ranges::transform(sources, positions.begin(), &Source::position);
  return positions;
}

}  // namespace rbserve
