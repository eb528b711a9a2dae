#include "common/formats/calibration.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <map>
#include <numeric>

#include "absl/strings/match.h"
#include "common/base/status.h"
#include "common/formats/exposure_time.h"

namespace rbserve {
namespace {

// Two calibrations of one frame agree within this many magnitudes.
constexpr double kZeroPointTolerance = 0.1;
constexpr double kHighestZeroPoint = 60;

std::vector<double> Positive(const HeaderCards& header, std::initializer_list<const char*> keys) {
  std::vector<double> values;
  for (const char* key : keys) {
    if (const std::optional<double> value = header.Number(key); value > 0) values.push_back(*value);
  }
  return values;
}

// In AB magnitudes. The case matters, as MJy is not mJy.
std::optional<double> ZeroPointOfUnit(const HeaderCards& header) {
  const std::map<std::string_view, double> units = {
      {"nJy", 31.4}, {"nanojansky", 31.4}, {"uJy", 23.9},         {"mJy", 16.4},
      {"Jy", 8.9},   {"nanomaggy", 22.5},  {"nanomaggies", 22.5}, {"nmgy", 22.5}};
  const HeaderCard* card = header.Find("BUNIT");
  for (const auto& [unit, zero_point] : units) {
    if (card && (unit == "mJy" ? card->value == unit : absl::EqualsIgnoreCase(card->value, unit))) {
      return zero_point;
    }
  }
  return std::nullopt;
}

// From a zero point for one count a second.
absl::StatusOr<double> ForOneCount(const HeaderCards& header, double zero_point,
                                   std::string_view cards) {
  const std::string unit = header.Word("BUNIT");
  if (unit.ends_with("/S") || unit.ends_with("/SEC") || unit.ends_with("S-1")) return zero_point;
  const std::optional<double> seconds = ReadExposureSeconds(header);
  if (seconds) return zero_point + 2.5 * std::log10(*seconds);
  return Invalid(cards, " is for one count a second, and there is no EXPTIME");
}

// MAGZPT and PHOTZP are left out: they are for one count a second in some pipelines only.
absl::StatusOr<double> ZeroPointOfCard(const HeaderCards& header, const HeaderCard& card) {
  const bool known =
      card.key == "MAGZP" || card.key == "MAGZERO" || card.key == "L1ZP" || card.key == "FLUXMAG0";
  const double value = known ? card.Number().value_or(0) : 0;
  if (card.key == "FLUXMAG0" && value > 1) return 2.5 * std::log10(value);
  if (card.key == "FLUXMAG0" || value <= 0 || value >= kHighestZeroPoint) {
    return absl::NotFoundError("");
  }
  if (card.key == "L1ZP") {
    // BANZAI's is for a count a second. Pipelines that write their own name themselves.
    const std::string source = header.Word("L1ZPSRC");
    if (source.empty() || source == "BANZAI") return ForOneCount(header, value, "L1ZP");
    return Invalid("L1ZP is from the L1ZPSRC ", source,
                   ", and may be for one count or for one a second");
  }
  // Rubin's stack. DECam's MAGZERO is for one count.
  if (card.key == "MAGZERO" && (header.Has("MAGZERO_RMS") || header.Has("MAGZERO_NOBJ"))) {
    return ForOneCount(header, value, "MAGZERO, beside MAGZERO_RMS,");
  }
  return value;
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

std::optional<double> ReadGain(const HeaderCards& header) {
  // EGAIN comes first because CMOS cameras use GAIN for a dial's setting.
  const std::vector<double> whole = Positive(header, {"EGAIN", "GAIN", "CCDGAIN", "ATODGAIN"});
  if (!whole.empty()) return whole[0];
  const std::vector<double> amplifiers = Positive(header, {"GAINA", "GAINB", "GAINC", "GAIND"});
  if (amplifiers.empty()) return std::nullopt;
  return std::reduce(amplifiers.begin(), amplifiers.end()) / amplifiers.size();
}

std::optional<double> ReadSaturation(const HeaderCards& header) {
  const std::vector<double> whole = Positive(header, {"SATURATE", "SATLEVEL"});
  if (!whole.empty()) return whole[0];
  const std::vector<double> amplifiers = Positive(header, {"SATURATA", "SATURATB"});
  if (amplifiers.empty()) return std::nullopt;
  return std::ranges::min(amplifiers);
}

absl::StatusOr<double> ReadZeroPoint(const HeaderCards& header) {
  // Calibrated pixels often keep the zero point of their raw counts.
  if (const std::optional<double> zero_point = ZeroPointOfUnit(header)) return *zero_point;
  absl::Status doubt = absl::NotFoundError("the header has no zero point");
  std::multimap<std::string, double> found;
  for (const HeaderCard& card : header.all()) {
    const absl::StatusOr<double> zero_point = ZeroPointOfCard(header, card);
    if (zero_point.ok()) found.emplace(card.key, *zero_point);
    if (absl::IsInvalidArgument(zero_point.status())) doubt = zero_point.status();
  }
  if (found.empty()) return doubt;
  const auto [low, high] =
      std::ranges::minmax_element(found, {}, [](auto& one) { return one.second; });
  if (high->second - low->second > kZeroPointTolerance) {
    return Invalid(low->first, " gives a zero point of ", low->second, " and ", high->first,
                   " one of ", high->second);
  }
  return (found.contains("MAGZP") ? found.find("MAGZP") : found.begin())->second;
}

absl::StatusOr<double> ReadHotpantsFluxScale(const HeaderCards& header) {
  const std::string norm = header.Word("PHOTNORM").substr(0, 1);
  if (norm.empty()) return absl::NotFoundError("the header has no PHOTNORM");
  if (norm == "I") return 1;
  std::vector<double> scales;
  for (int region = 0; region < 100; ++region) {
    const std::string number = absl::StrCat(absl::Dec(region, absl::kZeroPad2));
    const std::optional<double> sum = header.Number("KSUM" + number);
    const std::string convolved = header.Word("CONVOL" + number);
    if (region > 0 && !sum) break;
    // "u" is the scale of whichever frame was not convolved.
    if (norm == "U" && convolved == "TEMPLATE") {
      scales.push_back(1);
    } else if (sum > 0 && (convolved == "TEMPLATE" || convolved == "IMAGE")) {
      scales.push_back(convolved == "TEMPLATE" ? *sum : 1 / *sum);
    } else {
      return Invalid("by its PHOTNORM the difference has the template's flux scale, and KSUM",
                     number, " and CONVOL", number, " are not there to correct that");
    }
  }
  const auto [low, high] = std::ranges::minmax(scales);
  if (high < 1.05 * low) return std::sqrt(low * high);
  return Invalid("by its PHOTNORM the difference has the template's flux scale, and its regions' ",
                 "KSUM cards disagree");
}

}  // namespace rbserve
