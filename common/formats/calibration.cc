#include "common/formats/calibration.h"

#include <cmath>
#include <initializer_list>

#include "absl/time/civil_time.h"
#include "common/formats/fits_file.h"
#include "re2/re2.h"

namespace rbserve {
namespace {

std::optional<double> FirstPlausible(FitsFile& file, std::initializer_list<const char*> keys,
                                     double below = HUGE_VAL) {
  for (const char* key : keys) {
    if (const std::optional<double> value = file.Number(key); value > 0 && value < below) {
      return value;
    }
  }
  return std::nullopt;
}

}  // namespace

Calibration Calibration::Or(const Calibration& fallback) const {
  return {.gain = gain ? gain : fallback.gain,
          .saturation = saturation ? saturation : fallback.saturation,
          .zero_point = zero_point ? zero_point : fallback.zero_point};
}

std::optional<double> Calibration::Magnitude(double flux) const {
  if (!zero_point || flux <= 0) return std::nullopt;
  return *zero_point - 2.5 * std::log10(flux);
}

Calibration ReadCalibration(FitsFile& file) {
  // EGAIN comes first because CMOS cameras use GAIN for a dial's setting. MAGZPT and PHOTZP are
  // left out because they are for one count a second, in some pipelines only.
  return {.gain = FirstPlausible(file, {"EGAIN", "GAIN", "CCDGAIN", "ATODGAIN"}),
          .saturation = FirstPlausible(file, {"SATURATE", "SATLEVEL"}),
          .zero_point = FirstPlausible(file, {"MAGZP", "MAGZERO"}, 60)};
}

std::optional<double> ReadMjd(FitsFile& file) {
  if (const auto mjd = FirstPlausible(file, {"MJD-OBS", "OBSMJD", "MJD"}, 1e6)) return mjd;
  // A date with no time of day is too coarse to report.
  static const RE2 kTime(R"(^(\d{4})-(\d\d)-(\d\d)[T ](\d\d):(\d\d):(\d\d(?:\.\d+)?)Z?(?: |$))");
  int year = 0;
  int month = 0;
  int day = 0;
  double hours = 0;
  double minutes = 0;
  double seconds = 0;
  if (!RE2::PartialMatch(
          file.Text("DATE-OBS").value_or("") + " " + file.Text("TIME-OBS").value_or(""), kTime,
          &year, &month, &day, &hours, &minutes, &seconds)) {
    return std::nullopt;
  }
  return (absl::CivilDay(year, month, day) - absl::CivilDay(1858, 11, 17)) +
         (hours + minutes / 60 + seconds / 3600) / 24;
}

}  // namespace rbserve
