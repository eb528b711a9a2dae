#include "common/sky/quality.h"

#include <algorithm>

#include "common/base/statistics.h"
#include "common/base/status.h"

namespace rbserve {
namespace {

constexpr double kClearSnr = 10;

// Bright enough to judge, and wider than a hot pixel or most cosmic rays.
bool IsClear(const Source& source) { return source.snr() > kClearSnr && source.fwhm > 1.3; }

struct Light {
  double positive = 0;
  double negative = 0;
  double net = 0;
  int missing = 0;
};

// Within one FWHM and a little more. `positive` and `negative` count what stands out of the noise.
Light LightAround(const Image& signal, const Source& source) {
  const int radius = std::clamp<int>(std::ceil(source.fwhm) + 1, 3, 20);
  const Image stamp = Crop(signal, source.position, 2 * radius + 1);
  Light light;
  for (const float value : stamp.pixels()) {
    if (std::isnan(value)) {
      ++light.missing;
      continue;
    }
    light.net += value;
    light.positive += std::max(value - 2, 0.0F);
    light.negative += std::max(-value - 2, 0.0F);
  }
  return light;
}

absl::Status CheckNoWholeStars(const Detections& found, std::string_view sign,
                               std::string_view causes) {
  int clear = 0;
  int whole = 0;
  for (const Source& source : found.sources) {
    if (!IsClear(source)) continue;
    ++clear;
    const Light light = LightAround(found.signal, source);
    whole += light.negative < 0.02 * light.positive && source.stellarity > 0.1;
  }
  if (whole < 20 || whole < 0.6 * clear) return absl::OkStatus();
  return Invalid("the subtraction failed: ", whole, " of the difference's ", clear, " strong ",
                 sign, " sources are whole stars (", causes, ")");
}

}  // namespace

absl::Status CheckStarsShow(const Detections& science, int needed) {
  const int stars = std::ranges::count_if(science.sources, IsClear);
  if (stars >= needed) return absl::OkStatus();
  return Invalid("the frame shows ", stars, " stars above S/N ", kClearSnr, " but needs ", needed,
                 " (clouds, or a closed dome)");
}

absl::Status CheckDifference(const Detections& difference) {
  RB_RETURN_IF_ERROR(CheckNoWholeStars(
      difference, "positive", "a reference of another field, or a frame that is no difference"));
  RB_ASSIGN_OR_RETURN(const Detections dips,
                      Detect(Negated(difference.signal), {.threshold = kDifferenceThreshold}));
  return CheckNoWholeStars(dips, "negative", "clouds, or a reference that was scaled wrongly");
}

absl::Status CheckSubtraction(const Detections& science, const Detections& difference) {
  // Both are in units of their own noise, so the difference may have any flux scale.
  std::vector<float> shares;
  for (const Source& star : science.sources) {
    if (!IsClear(star) || (star.flags & kSaturated) != 0) continue;
    const Light before = LightAround(science.signal, star);
    const Light after = LightAround(difference.signal, star);
    if (after.missing == 0 && before.net > 0) shares.push_back(after.net / before.net);
  }
  // Among very few stars, the transient itself could tip the median.
  if (shares.size() < 5) return absl::OkStatus();
  const double share = Median(shares);
  if (std::abs(share) < 0.25) return absl::OkStatus();
  return Invalid(
      "the subtraction failed: the science frame's stars are still in the difference at ",
      std::lround(100 * share), "% of their S/N (",
      share > 0 ? "a reference of another field, or a frame that is no difference"
                : "clouds, or a reference that was scaled wrongly",
      ")");
}

}  // namespace rbserve
