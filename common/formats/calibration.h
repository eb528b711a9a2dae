// What a FITS header says of an exposure's counts.
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "common/formats/header_cards.h"

namespace rbserve {

struct Calibration {
  // Each of these where it is known, and else the fallback's.
  Calibration Or(const Calibration& fallback) const;

  // Absent without a zero point or a positive flux.
  std::optional<double> Magnitude(double flux) const;

  std::optional<double> gain;        // Electrons a count.
  std::optional<double> saturation;  // Counts, sky included.
  std::optional<double> zero_point;  // The magnitude of one count.
};

// Each passes over the values that pipelines write for "unknown".
std::optional<double> ReadGain(const HeaderCards& header);
std::optional<double> ReadSaturation(const HeaderCards& header);
// NOT_FOUND where there is none. Any other error names the cards that leave it in doubt.
absl::StatusOr<double> ReadZeroPoint(const HeaderCards& header);

// The science frame's counts in one count of a HOTPANTS difference. NOT_FOUND for other headers.
absl::StatusOr<double> ReadHotpantsFluxScale(const HeaderCards& header);

}  // namespace rbserve
