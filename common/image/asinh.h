#pragma once

#include "absl/types/span.h"

namespace rbserve {

// Replaces each pixel with asinh((pixel - level) / sigma), and a missing one with 0. In Highway.
// `sigma` is above 0.
void AsinhInPlace(absl::Span<float> pixels, double level, double sigma);

}  // namespace rbserve
