#pragma once

#include <optional>
#include <string_view>

namespace rbserve {

// Degrees, in ICRS or in FK5 at J2000, which differ by under 0.1 arcseconds.
struct SkyPosition {
  double ra = 0;
  double dec = 0;
};

double ArcsecondsBetween(SkyPosition a, SkyPosition b);

// "-05:30:00.0", "-05 30 00.0" and "-5d30m00s" are -5.5. Absent for anything else.
std::optional<double> ParseSexagesimal(std::string_view text);

}  // namespace rbserve
