#include "common/sky/detect.h"

#include <algorithm>
#include <iterator>
#include <opencv2/core/utility.hpp>

#include "common/base/status.h"
#include "common/base/vectorised.h"
#include "common/sky/background.h"
#include "common/sky/clean.h"
#include "common/sky/deblend.h"
#include "common/sky/islands.h"
#include "common/sky/photometry.h"
#include "common/sky/saturation.h"
#include "common/sky/stellarity.h"

namespace rbserve {
namespace {

// The bound keeps sums finite where a pipeline fills bad pixels with the largest float.
RB_VECTORISED void InUnitsOf(float rms, std::span<float> row) {
  for (float& pixel : row) pixel = std::clamp(pixel / rms, -1e15F, 1e15F);
}

}  // namespace

absl::StatusOr<Detections> Detect(const Image& image, const DetectOptions& options) {
  // For all that follows detection. Callers spread frames over their own threads.
  [[maybe_unused]] static const bool kSerial = (cv::setNumThreads(0), true);
  RB_ASSIGN_OR_RETURN(const Background background, EstimateBackground(image));
  Detections found{.signal = image,
                   .rms = background.rms,
                   .saturation = options.saturation,
                   .noise_correlation = options.noise_correlation};
  // Frames in physical units often keep the gain of their raw counts.
  if (options.gain > 0.5 / (found.rms * options.noise_correlation)) {
    found.gain = *options.gain * options.noise_correlation * options.noise_correlation;
  }
  for (int y = 0; y < image.height(); ++y) {
    const std::span<float> row(&found.signal(0, y), image.width());
    background.level.SubtractFrom(row, y);
    InUnitsOf(found.rms, row);
  }

  std::vector<Footprint> footprints;
  for (auto& island : FindIslands(found.signal, options.threshold, options.min_area)) {
    std::ranges::move(Deblend(std::move(island), options.threshold),
                      std::back_inserter(footprints));
  }
  footprints = Clean(std::move(footprints), options.threshold, options.min_area);
  if (!found.saturation) found.saturation = EstimateSaturation(image, background, footprints);

  found.sources = MeasureSources(found.signal, footprints, found.gain.value_or(0) * found.rms);
  for (size_t i = 0; i < footprints.size(); ++i) {
    Source& source = found.sources[i];
    source.flux *= found.rms;
    source.flux_error *= found.rms * found.noise_correlation;
    source.peak = -HUGE_VALF;
    for (const Pixel& p : footprints[i].pixels) {
      source.peak = std::max(source.peak, image(p.x, p.y));
    }
    if (found.saturation && source.peak >= *found.saturation) source.flags |= kSaturated;
  }
  found.fwhm = MeasureStellarity(found.signal, found.sources);
  return found;
}

}  // namespace rbserve
