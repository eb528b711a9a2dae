#include "common/sky/quality.h"

#include <algorithm>
#include <ranges>
#include <span>

#include "common/base/statistics.h"
#include "common/base/status.h"
#include "common/image/missing.h"
#include "common/sky/noise.h"

namespace rbserve {
namespace {

// The sources to judge a frame by. Faint ones would say more about their neighbours and the noise.
std::vector<Source> Strongest(const std::vector<Source>& sources) {
  constexpr size_t kEnough = 40;
  std::vector<Source> strongest;
  for (const Source& source : sources) {
    if (source.snr() > 10 && source.IsThick() && (source.flags & kSaturated) == 0) {
      strongest.push_back(source);
    }
    if (strongest.size() == kEnough) break;
  }
  return strongest;
}

std::string_view Causes(bool stars_are_positive) {
  return stars_are_positive ? "a reference that is misaligned or of another field, or a frame that "
                              "is no difference"
                            : "clouds, or a reference that was scaled wrongly";
}

struct Light {
  double positive = 0;
  double negative = 0;
  double net = 0;
  int missing = 0;
};

// Within about one FWHM. `positive` and `negative` count what stands out of the noise.
Light LightAround(const Image& signal, const Source& source) {
  const int radius = std::clamp<int>(std::ceil(source.fwhm), 3, 20);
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

// A subtraction that works keeps flux, so a residual has a dip beside its peak. A whole star has
// none.
struct Census {
  explicit Census(const Detections& found) {
    for (const Source& source : Strongest(found.sources)) {
      ++strong;
      const Light light = LightAround(found.signal, source);
      whole += light.negative < 0.05 * light.positive;
    }
  }
  // Fewer than ten could be chance.
  bool Exceeds(int count, double share) const { return count >= 10 && count > share * strong; }

  int strong = 0;
  int whole = 0;
};

// In a large frame all of the strongest may saturate in the reference, and so be masked.
std::vector<Source> Unmasked(std::vector<Source> stars, const Detections& difference) {
  std::erase_if(stars,
                [&](const Source& star) { return !difference.signal.Covers(star.position); });
  return stars;
}

absl::Status CheckNoWholeStars(const Detections& found, bool positive) {
  const Census census(found);
  // Trails and haloes have no dip either, and can be three quarters of a usable difference.
  if (!census.Exceeds(census.whole, 0.8)) return absl::OkStatus();
  return Invalid("the subtraction failed: ", census.whole, " of the difference's ", census.strong,
                 " strongest ", positive ? "positive" : "negative", " sources are whole stars (",
                 Causes(positive), ")");
}

}  // namespace

absl::Status CheckScience(const Detections& science, int needed, double snr) {
  const int stars = std::ranges::count_if(science.sources, [&](const Source& source) {
    return source.snr() > snr && source.IsThick();
  });
  if (stars < needed) {
    return Invalid("the frame shows ", stars, " stars above S/N ", snr, " but needs ", needed,
                   " (clouds, or a mask that covers them)");
  }
  const Census census(science);
  if (!census.Exceeds(census.strong - census.whole, 0.5)) return absl::OkStatus();
  return Invalid(
      "this looks like a difference, not a science frame: ", census.strong - census.whole,
      " of its ", census.strong, " strongest sources lie beside a dip");
}

absl::Status CheckDifference(const Detections& difference) {
  RB_RETURN_IF_ERROR(CheckNoWholeStars(difference, true));
  RB_ASSIGN_OR_RETURN(const Detections dips,
                      Detect(Negated(difference.signal), {.threshold = kDifferenceThreshold}));
  return CheckNoWholeStars(dips, false);
}

absl::Status CheckSubtraction(const Detections& science, const Detections& difference,
                              const std::vector<Source>& stars) {
  std::vector<float> shares;
  for (const Source& star : Strongest(Unmasked(stars, difference))) {
    const Light before = LightAround(science.signal, star);
    const Light after = LightAround(difference.signal, star);
    if (after.missing == 0 && before.net > 0) shares.push_back(after.net / before.net);
  }
  // Among very few stars, the transient itself could tip the median.
  if (shares.size() < 5) return CheckDifference(difference);
  // Each is in units of its own noise, so the difference may have any flux scale.
  const double share = Median(shares) * PixelNoise(science.signal) / PixelNoise(difference.signal);
  if (std::abs(share) < 0.2) return absl::OkStatus();
  return Invalid(
      "the subtraction failed: the science frame's stars are still in the difference at ",
      std::round(100 * share), "% of their S/N (", Causes(share > 0), ")");
}

absl::Status CheckLinearity(const Detections& science, const Detections& difference,
                            const std::vector<Source>& stars) {
  constexpr size_t kMostStars = 200;
  constexpr double kLeastTrend = 0.05;
  std::vector<std::pair<float, float>> by_peak;  // With the share of its light that is left.
  for (const Source& star : stars) {
    if (by_peak.size() == kMostStars) break;
    // Detectors themselves are seldom linear near saturation.
    if (star.snr() < 15 || star.peak > 0.5 * science.saturation.value_or(HUGE_VAL)) continue;
    const Light before = LightAround(science.signal, star);
    const Light after = LightAround(difference.signal, star);
    if (after.missing > 0 || before.net <= 0) continue;
    by_peak.emplace_back(star.peak, after.net * difference.rms / (before.net * science.rms));
  }
  if (by_peak.size() < 8) return absl::OkStatus();
  std::ranges::sort(by_peak, std::greater());
  const auto shares = [&](size_t first, size_t end) {
    const auto values = std::views::values(std::span(by_peak).subspan(first, end - first));
    return std::vector<float>(values.begin(), values.end());
  };
  const size_t count = std::max<size_t>(by_peak.size() / 10, 3);
  const std::vector<float> bright = shares(0, count);
  const std::vector<float> next = shares(count, std::min(4 * count, by_peak.size()));
  const std::vector<float> faint = shares(std::min(3 * count, by_peak.size() / 2), by_peak.size());
  const double trend = Median(bright) - Median(faint);
  // Colour and variability scatter the stars, but give no trend. A median's error is 1.25 times a
  // mean's.
  const double error =
      1.25 * std::hypot(RobustSigma(next, Median(next)) / std::sqrt(count),
                        RobustSigma(faint, Median(faint)) / std::sqrt(faint.size()));
  if (std::abs(trend) < std::max(kLeastTrend, 4 * error)) return absl::OkStatus();
  return Invalid(
      "the reference or the frame is not linear in flux: against the faint stars, the "
      "bright ones are ",
      std::round(100 * std::abs(trend)), "% ", trend > 0 ? "brighter" : "fainter",
      " in the frame than in the reference (a stretched picture, or saturation that "
      "--saturation or --reference-saturation should give)");
}

absl::Status CheckSkyNotClipped(const Image& frame, double most) {
  std::vector<float> pixels;
  for (int y = 0; y < frame.height(); y += 1 + frame.height() / 64) {
    pixels.insert(pixels.end(), frame.Row(y), frame.Row(y) + frame.width());
  }
  EraseMissing(pixels);
  if (pixels.empty()) return absl::OkStatus();
  const float lowest = std::ranges::min(pixels);
  const double all = pixels.size();
  const double at_lowest = std::erase(pixels, lowest);
  if (at_lowest <= most * all || pixels.empty()) return absl::OkStatus();
  // In photon counts the next value is common too.
  if (at_lowest < 2 * std::ranges::count(pixels, std::ranges::min(pixels))) return absl::OkStatus();
  return Invalid("its sky is clipped at ", lowest, ": ", std::round(100 * at_lowest / all),
                 "% of its pixels have that one value; give the frame as it was before that");
}

absl::Status CheckResiduals(const Detections& science, const Detections& difference,
                            const std::vector<Source>& stars) {
  std::vector<float> shares;
  for (const Source& star : Strongest(Unmasked(stars, difference))) {
    const Light before = LightAround(science.signal, star);
    const Light after = LightAround(difference.signal, star);
    if (after.missing > 0 || before.net <= 0) continue;
    shares.push_back((after.positive + after.negative) * difference.rms /
                     (before.net * science.rms));
  }
  if (shares.size() < 3 || Median(shares) < 0.15) return absl::OkStatus();
  return Invalid("the subtraction failed: the stars leave residuals of ",
                 std::round(100 * Median(shares)),
                 "% of their light (a trailed or doubled image, or one far out of focus)");
}

}  // namespace rbserve
