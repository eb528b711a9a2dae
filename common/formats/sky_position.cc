#include "common/formats/sky_position.h"

#include <wcslib/sph.h>

#include <string>

#include "absl/strings/str_replace.h"
#include "re2/re2.h"

namespace rbserve {

double ArcsecondsBetween(SkyPosition a, SkyPosition b) {
  double degrees = 0;
  double angle = 0;
  sphdpa(1, a.ra, a.dec, &b.ra, &b.dec, &degrees, &angle);
  return 3600 * degrees;
}

std::optional<double> ParseSexagesimal(std::string_view text) {
  static const RE2 kForm(
      R"(([+\-−]?)(\d{1,3})[ :hd°ʰ]+([0-5]?\d)[ :m'′ᵐ]+([0-6]?\d(?:\.\d*)?)[s"″ˢ]?)");
  std::string sign;
  double whole = 0;
  double minutes = 0;
  double seconds = 0;
  if (!RE2::FullMatch(absl::StrReplaceAll(text, {{",", "."}}), kForm, &sign, &whole, &minutes,
                      &seconds) ||
      seconds > 60) {
    return std::nullopt;
  }
  return (sign.empty() || sign == "+" ? 1 : -1) * (whole + minutes / 60 + seconds / 3600);
}

}  // namespace rbserve
