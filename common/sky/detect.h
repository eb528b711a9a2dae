#pragma once

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "common/sky/source.h"

namespace rbserve {

// The quick-build paper's thresholds, in units of the background's noise.
inline constexpr float kScienceThreshold = 2.0;
inline constexpr float kDifferenceThreshold = 2.5;

struct DetectOptions {
  float threshold = kScienceThreshold;
  int min_area = 5;
  std::optional<double> gain;        // Without it, flux errors count the sky's noise alone.
  std::optional<double> saturation;  // Estimated from flat-topped stars if absent.
  // The noise of a sum of n pixels, over sqrt(n) times that of one.
  double noise_correlation = 1;
};

struct Detections {
  std::vector<Source> sources;  // Brightest footprint first.
  Image signal;                 // The frame less its background, in units of `rms`.
  float rms = 0;
  float fwhm = 0;                    // The stars'.
  std::optional<double> saturation;  // As given, or as estimated.
  std::optional<double> gain;        // As given, unless the pixels cannot be in its counts.
  double noise_correlation = 1;      // As given. `gain` is then that of one pixel.
};

// Finds positive sources as SExtractor does with its default settings. Uses one thread.
absl::StatusOr<Detections> Detect(const Image& image, const DetectOptions& options);

}  // namespace rbserve
