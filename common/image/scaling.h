// From one plane's raw pixels to the values that a model gets.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "common/image/image.h"

namespace rbserve {

enum class Scaling {
  // The quick-build paper's equation 1: sign(p - median) log10(1 + |p - median| / sigma), where
  // missing pixels are first set to the median and sigma is the standard deviation.
  kSignedLog,
  // asinh((p - median) / sigma), with the sky's sigma from SkyOf. Missing pixels are 0.
  kAsinh,
  // As kAsinh, but always in six maps: the three planes, and then 1 where each is missing. Science
  // and reference may be absent, and are then missing throughout.
  kAsinhMasked,
  // The raw pixels, with NaN for missing, for a model that scales them itself.
  kNone,
  // The rest are for imported models. Missing pixels are 0 unless it says otherwise.

  // Divided by the plane's L2 norm.
  kL2,
  // Less the mean, over the standard deviation. Missing pixels are the median.
  kStandard,
  // From 0 at the lowest pixel to 1 at the highest. Missing pixels are the median.
  kMinMax,
  // Divided by 255.
  kOver255,
  // As kL2, but a stamp that is too short is not centred: it is padded at its high end.
  kBraai,
};

struct Sky {
  double level = 0;
  double sigma = 0;
};

// The median, and the sigma that the median absolute deviation gives or, where most pixels are
// equal, the mean one. Sigma is 0 only for a constant stamp.
Sky SkyOf(const Image& stamp);

std::string_view ScalingName(Scaling scaling);
// Those that give one map a plane, as an imported model takes.
std::vector<std::string> PlainScalingNames();
absl::StatusOr<Scaling> ParseScaling(std::string_view name);

// Writes the middle `side` × `side` pixels of `crop`, which must not be constant.
void Scale(const Image& crop, Scaling scaling, int side, absl::Span<float> out);

}  // namespace rbserve
