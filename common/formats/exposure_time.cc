#include "common/formats/exposure_time.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/time/civil_time.h"
#include "common/base/status.h"
#include "re2/re2.h"

namespace rbserve {
namespace {

constexpr double kDay = 86400;
constexpr double kMjdOfJdZero = -2400000.5;
constexpr absl::CivilDay kMjdZero(1858, 11, 17);
// Beyond the exposure's length, for rounding and for the shutter. LCO's two cards are 13 s apart.
constexpr double kToleranceSeconds = 30;

enum class Form { kMjd, kJd, kDate };

struct TimeKey {
  std::string_view key;
  Form form;
  double exposures_after_start = 0;
};

// The most trusted first.
constexpr std::array kKeys = {TimeKey{"MJD-BEG", Form::kMjd},
                              TimeKey{"DATE-BEG", Form::kDate},
                              TimeKey{"MJD-OBS", Form::kMjd},
                              TimeKey{"OBSMJD", Form::kMjd},
                              TimeKey{"MJD", Form::kMjd},
                              TimeKey{"DATE-OBS", Form::kDate},
                              TimeKey{"EXPSTART", Form::kMjd},
                              TimeKey{"MJD-AVG", Form::kMjd, 0.5},
                              TimeKey{"DATE-AVG", Form::kDate, 0.5},
                              TimeKey{"JD", Form::kJd},
                              TimeKey{"JD-OBS", Form::kJd},
                              TimeKey{"OBSJD", Form::kJd}};

struct Reading {
  double mjd = 0;
  bool has_time_of_day = true;
  bool is_utc = false;  // Whatever TIMESYS says.
  std::string key;
};

struct TimeOfDay {
  double seconds = 0;
  bool has_zone = false;
};

std::optional<TimeOfDay> ParseTimeOfDay(const std::string& text) {
  static const RE2 kTime(
      R"(([01]?\d|2[0-3]):([0-5]\d)(?::([0-6]\d(?:\.\d*)?))? *(Z|UTC?|GMT|([+-])(\d\d):?(\d\d)?)?)");
  int hours = 0;
  int minutes = 0;
  std::optional<double> seconds;
  std::string zone;
  std::string sign;
  std::optional<int> zone_hours;
  std::optional<int> zone_minutes;
  if (!RE2::FullMatch(text, kTime, &hours, &minutes, &seconds, &zone, &sign, &zone_hours,
                      &zone_minutes)) {
    return std::nullopt;
  }
  const int offset =
      (sign == "-" ? -1 : 1) * (60 * zone_hours.value_or(0) + zone_minutes.value_or(0));
  return TimeOfDay{60.0 * (60 * hours + minutes - offset) + seconds.value_or(0), !zone.empty()};
}

// The card that completes a DATE-OBS.
std::optional<TimeOfDay> SeparateTimeOfDay(const HeaderCards& header) {
  for (const std::string_view key :
       {"TIME-OBS", "UT", "UTC", "UT-OBS", "UTC-OBS", "UTSTART", "UT-START"}) {
    std::optional<TimeOfDay> time = ParseTimeOfDay(header.Word(key));
    if (!time) continue;
    time->has_zone |= key.starts_with("UT");
    return time;
  }
  return std::nullopt;
}

std::optional<Reading> ReadDate(const HeaderCard& card, const HeaderCards& header) {
  static const RE2 kDate(R"((\d{4})[-/](\d\d?)[-/](\d\d?)(?:[T ] *(.+))?)");
  int year = 0;
  int month = 0;
  int day = 0;
  std::string rest;
  if (!RE2::FullMatch(card.Word(), kDate, &year, &month, &day, &rest)) return std::nullopt;
  const absl::CivilDay date(year, month, day);
  if (date.month() != month || date.day() != day) return std::nullopt;
  std::optional<TimeOfDay> time = ParseTimeOfDay(rest);
  // A library may have made a date into that day's midnight.
  if (card.key == "DATE-OBS" && (rest.empty() || (time && time->seconds == 0))) {
    if (const std::optional<TimeOfDay> separate = SeparateTimeOfDay(header)) time = separate;
  }
  return Reading{(date - kMjdZero) + time.value_or(TimeOfDay()).seconds / kDay, time.has_value(),
                 time && time->has_zone};
}

// The days on which clocks and spreadsheets start, which stand for "unknown".
bool IsZeroDate(double mjd) {
  const absl::CivilDay day = kMjdZero + static_cast<int>(mjd);
  return day == absl::CivilDay(1899, 12, 30) || day == absl::CivilDay(1900, 1, 1) ||
         day == absl::CivilDay(1904, 1, 1) || day == absl::CivilDay(1970, 1, 1);
}

std::optional<Reading> ReadCard(const HeaderCard& card, Form form, const HeaderCards& header) {
  std::optional<Reading> reading;
  if (form == Form::kDate) {
    reading = ReadDate(card, header);
  } else if (const std::optional<double> number = card.Number()) {
    // A whole number of either kind is a date.
    const double mjd = *number + (form == Form::kJd ? kMjdOfJdZero : 0);
    reading = {mjd, mjd != std::floor(mjd)};
  }
  // From 1886 to 2132.
  if (!reading || reading->mjd < 1e4 || reading->mjd > 1e5 || IsZeroDate(reading->mjd)) {
    return std::nullopt;
  }
  reading->key = card.key;
  return reading;
}

absl::StatusOr<double> ToUtc(double mjd, const std::string& scale) {
  if (scale.empty() || scale == "UTC" || scale == "UT" || scale == "UT1" || scale == "GMT") {
    return mjd;
  }
  if (scale == "TT" || scale == "TDT") {
    mjd -= 32.184 / kDay;
  } else if (scale == "GPS") {
    mjd += 19 / kDay;
  } else if (scale != "TAI" && scale != "IAT") {
    return Invalid("TIMESYS is ", scale, ", and not UTC, TAI, TT or GPS");
  }
  namespace chrono = std::chrono;
  const chrono::tai_seconds tai(
      chrono::seconds(std::llround((mjd - (absl::CivilDay(1958, 1, 1) - kMjdZero)) * kDay)));
  // TAI - UTC = 10 s + the leap seconds since 1972.
  const auto leaps = chrono::get_leap_second_info(chrono::tai_clock::to_utc(tai)).elapsed;
  return mjd - (10 + leaps.count()) / kDay;
}

}  // namespace

std::optional<double> ReadExposureSeconds(const HeaderCards& header) {
  for (const char* key : {"EXPTIME", "EXPOSURE", "XPOSURE"}) {
    if (const std::optional<double> seconds = header.Number(key); seconds > 0) return seconds;
  }
  return std::nullopt;
}

absl::StatusOr<double> ReadMjd(const HeaderCards& header) {
  const double length = ReadExposureSeconds(header).value_or(0) / kDay;
  std::vector<Reading> readings;
  for (const auto& [key, form, exposures_after_start] : kKeys) {
    for (const HeaderCard& card : header.all()) {
      std::optional<Reading> reading =
          card.key == key ? ReadCard(card, form, header) : std::nullopt;
      if (!reading) continue;
      if (!reading->is_utc && reading->has_time_of_day) {
        RB_ASSIGN_OR_RETURN(reading->mjd, ToUtc(reading->mjd, header.Word("TIMESYS")));
      }
      // With no length, the middle can neither confirm the start nor contradict it.
      const bool has_start = std::ranges::any_of(readings, &Reading::has_time_of_day);
      if (exposures_after_start > 0 && length == 0 && has_start) reading->has_time_of_day = false;
      reading->mjd -= exposures_after_start * length;
      readings.push_back(*std::move(reading));
    }
  }
  const auto best = std::ranges::find_if(readings, &Reading::has_time_of_day);
  if (best == readings.end()) return absl::NotFoundError("the header has no time of day");
  for (const Reading& other : readings) {
    // Pipelines differ on which moment a card gives, and a date may be that of the local evening.
    const bool agrees = other.has_time_of_day
                            ? std::abs(other.mjd - best->mjd) <= length + kToleranceSeconds / kDay
                            : std::abs(std::floor(other.mjd) - std::floor(best->mjd)) <= 1;
    if (agrees) continue;
    return Invalid(absl::StrFormat("%s gives MJD %.5f and %s gives %.5f", best->key, best->mjd,
                                   other.key, other.mjd));
  }
  return best->mjd;
}

}  // namespace rbserve
