#pragma once

#include <optional>

#include "common/image/image.h"

namespace rbserve {

// The scatter between nearby pixels. Unlike the background's, it does not grow with crowding.
// `signal` and the result are in units of the background's noise.
double PixelNoise(const Image& signal);

// The correlation, from -1 to 1, between the sky's noise in two signals of one size. Absent where
// too few pixels of sky are in both.
std::optional<double> NoiseCorrelation(const Image& one, const Image& other);

// A frame's noise, in its own units.
struct Noise {
  double sky = 0;
  double sigma = 0;  // Of one pixel of sky.
  double gain = 0;   // Electrons a count.
};

struct Detections;

// Without a gain, takes the sky's noise for photon noise or, where the sky was removed, for that of
// 900 electrons.
Noise MeasureNoise(const Image& image, const Detections& found);

}  // namespace rbserve
