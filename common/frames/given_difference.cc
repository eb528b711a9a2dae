#include "common/frames/given_difference.h"

#include "absl/strings/str_format.h"
#include "common/base/status.h"
#include "common/sky/noise.h"

namespace rbserve {
namespace {

// A difference holds its science frame's noise. Their correlation is the science frame's share of
// the difference's noise, and that of another exposure comes only from the detector's own pattern.
// On real frames the first was 0.29 to 0.99, and the second under 0.09.
constexpr double kLeastCorrelation = 0.05;
constexpr double kSureCorrelation = 0.25;
constexpr double kTimeToleranceSeconds = 1;
// A later astrometric fit may move a solution by less than this.
constexpr double kWcsTolerancePixels = 2;
// Convolving the science frame lowers a difference's noise and the reference raises it, but not by
// this factor.
constexpr double kLargestNoiseRatio = 10;

absl::Status CheckSameTime(const Frame& science, const Frame& difference) {
  if (!science.mjd || !difference.mjd ||
      86400 * std::abs(*science.mjd - *difference.mjd) <= kTimeToleranceSeconds) {
    return absl::OkStatus();
  }
  return Invalid(absl::StrFormat("its MJD is %.5f and the science frame's is %.5f", *difference.mjd,
                                 *science.mjd));
}

}  // namespace

absl::Status CheckSameWcs(const Frame& science, const Frame& difference) {
  absl::StatusOr<Wcs> one = Wcs::FromHeader(science.wcs);
  absl::StatusOr<Wcs> other = Wcs::FromHeader(difference.wcs);
  if (!one.ok() || !other.ok()) return absl::OkStatus();
  for (int corner = 0; corner < 4; ++corner) {
    const Position at{science.image.width() * (corner % 2 == 0 ? 0.25 : 0.75),
                      science.image.height() * (corner < 2 ? 0.25 : 0.75)};
    const auto here = one->ToSky(at);
    const auto next = one->ToSky({at.x + 1, at.y});
    const auto there = other->ToSky(at);
    if (!here || !next || !there) continue;
    const double apart = ArcsecondsBetween(*here, *there);
    if (apart <= kWcsTolerancePixels * ArcsecondsBetween(*here, *next)) continue;
    return Invalid(absl::StrFormat(
        "the difference's WCS and the science frame's are %.1f arcseconds apart", apart));
  }
  return absl::OkStatus();
}

absl::Status CheckSameExposure(const DetectedFrame& science, const DetectedFrame& difference) {
  const std::optional<double> shared =
      NoiseCorrelation(science.found.signal, difference.found.signal);
  // Its header may then be the reference's, but its pixels are this exposure's.
  if (shared && std::abs(*shared) >= kSureCorrelation) return absl::OkStatus();
  absl::Status same = CheckSameTime(science.frame, difference.frame);
  same.Update(CheckSameWcs(science.frame, difference.frame));
  if (shared && std::abs(*shared) < kLeastCorrelation) {
    same.Update(Invalid(absl::StrFormat(
        "it does not hold the science frame's noise, pixel for pixel (their correlation is %.2f)",
        *shared)));
  }
  return About("this is a difference of another exposure", same);
}

void SettleZeroPoint(const DetectedFrame& science, const FrameOptions& options,
                     DetectedFrame& difference) {
  Frame& frame = difference.frame;
  std::optional<double>& zero_point = frame.calibration.zero_point;
  const std::optional<double>& sciences = science.frame.calibration.zero_point;
  // One that is not the science frame's was written for the difference itself.
  if (!frame.zero_point_doubt.ok() || (zero_point && sciences && zero_point != sciences)) return;
  const bool borrowed = !zero_point;
  if (borrowed) {
    zero_point = sciences;
    frame.zero_point_doubt = science.frame.zero_point_doubt;
  }
  if (!zero_point) return;
  if (frame.flux_scale.ok()) {
    *zero_point -= 2.5 * std::log10(*frame.flux_scale);
  } else if (!absl::IsNotFound(frame.flux_scale.status())) {
    if (!options.calibration.zero_point) frame.zero_point_doubt = frame.flux_scale.status();
  } else if (const double ratio = difference.found.rms / science.found.rms;
             borrowed && std::max(ratio, 1 / ratio) > kLargestNoiseRatio) {
    frame.zero_point_doubt = Invalid(absl::StrFormat(
        "the difference's noise is %.2g times the science frame's, so it has another flux scale",
        ratio));
  }
  if (!frame.zero_point_doubt.ok()) zero_point.reset();
}

}  // namespace rbserve
