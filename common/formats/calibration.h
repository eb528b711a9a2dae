// What a FITS header says of an exposure.
#pragma once

#include <optional>

namespace rbserve {

class FitsFile;

struct Calibration {
  // Each of these where it is known, and else the fallback's.
  Calibration Or(const Calibration& fallback) const;

  // Absent without a zero point or a positive flux.
  std::optional<double> Magnitude(double flux) const;

  std::optional<double> gain;        // Electrons a count.
  std::optional<double> saturation;  // Counts, sky included.
  std::optional<double> zero_point;  // The magnitude of one count.
};

// Both read the current HDU, and pass over the values that pipelines write for "unknown".
Calibration ReadCalibration(FitsFile& file);
std::optional<double> ReadMjd(FitsFile& file);

}  // namespace rbserve
