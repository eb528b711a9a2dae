#include "common/formats/alert.h"

#include "common/base/status.h"
#include "common/formats/cutout.h"
#include "common/image/limits.h"

namespace rbserve {
namespace {

// As Plane orders them.
constexpr std::array<std::string_view, 3> kCutouts = {"cutoutScience", "cutoutTemplate",
                                                      "cutoutDifference"};

// The order of Paths. Each cutout has two places: Rubin's is bytes, and ZTF's is a record.
enum Field { kCandid, kDiaSourceId, kXpos, kYpos, kIsNegative, kPsfFlux, kFirstCutout };

const std::vector<AvroPath>& Paths() {
  static const std::vector<AvroPath> kPaths = [] {
    std::vector<AvroPath> paths = {{"candidate", "candid"},     {"diaSource", "diaSourceId"},
                                   {"candidate", "xpos"},       {"candidate", "ypos"},
                                   {"diaSource", "isNegative"}, {"diaSource", "psfFlux"}};
    for (const std::string_view name : kCutouts) {
      paths.insert(paths.end(), {{name}, {name, "stampData"}});
    }
    return paths;
  }();
  return kPaths;
}

using Values = std::vector<AvroValue>;

template <typename T>
std::optional<T> Get(const Values& values, int field) {
  if (const T* value = std::get_if<T>(&values[field])) return *value;
  return std::nullopt;
}

std::optional<double> Number(const Values& values, Field field) {
  if (const auto whole = Get<int64_t>(values, field)) return *whole;
  const std::optional<double> real = Get<double>(values, field);
  return real && std::isfinite(*real) ? real : std::nullopt;
}

std::string Id(const Values& values) {
  for (const Field field : {kCandid, kDiaSourceId}) {
    if (const auto number = Get<int64_t>(values, field)) return absl::StrCat(*number);
    if (const auto text = Get<std::string_view>(values, field)) return std::string(*text);
  }
  return "";
}

// Empty for a plane that is absent, unless it is the difference.
absl::StatusOr<Cutout> CutoutOf(const Values& values, int plane) {
  for (const int field : {kFirstCutout + 2 * plane, kFirstCutout + 2 * plane + 1}) {
    const auto bytes = Get<std::string_view>(values, field);
    if (bytes && !bytes->empty()) return About(kCutouts[plane], ParseCutout(*bytes));
  }
  if (static_cast<Plane>(plane) != Plane::kDifference) return Cutout();
  return Invalid(kCutouts[plane], " is null");
}

// ZTF cuts 63 pixels around the source, less those that are off the chip.
absl::StatusOr<std::optional<Position>> ZtfPosition(const Values& values, const Image& stamp) {
  constexpr int kSide = 63;
  constexpr int kMiddle = 32;
  constexpr int kChipSide = 3072;
  const int width = stamp.width();
  const int height = stamp.height();
  if (std::max(width, height) > kSide) return std::nullopt;  // Another survey, in ZTF's form.
  const std::optional<double> x = Number(values, kXpos);
  const std::optional<double> y = Number(values, kYpos);
  if ((width < kSide && !x) || (height < kSide && !y)) {
    if (width != height) return std::nullopt;  // Which is an error for a model that needs it.
    return Invalid("the cutout is ", SizeText(stamp), ", and with no xpos and ypos the source ",
                   "cannot be found in it");
  }
  const auto inland = [](double at) { return at >= kMiddle && at <= kChipSide - kMiddle; };
  // No edge made it small, so it was trimmed on all sides.
  if (width == height && width < kSide && inland(*x) && inland(*y)) return Middle(stamp);
  const auto place = [](std::optional<double> on_chip, int length) -> double {
    return on_chip && *on_chip < kMiddle ? length - kMiddle + 1 : kMiddle;
  };
  return Position{place(x, width), place(y, height)};
}

absl::StatusOr<Candidate> ToCandidate(const Values& values, bool is_rubins, bool& has_stray_bytes) {
  Candidate candidate;
  for (const Plane plane : kAllPlanes) {
    const int number = static_cast<int>(plane);
    RB_ASSIGN_OR_RETURN(Cutout cutout, CutoutOf(values, number));
    candidate[plane] = std::move(cutout.image);
    has_stray_bytes |= cutout.has_stray_bytes;
    if (!is_rubins || !cutout.reference_pixel) continue;
    RB_RETURN_IF_ERROR(PlaceSource(*cutout.reference_pixel, candidate.position));
  }
  if (!is_rubins) {
    // ZTF has flipped a negative subtraction already, so isdiffpos changes nothing.
    RB_ASSIGN_OR_RETURN(candidate.position, ZtfPosition(values, candidate[Plane::kDifference]));
    return candidate;
  }
  if (!candidate.position) return Invalid("the cutouts have no CRPIX1 and CRPIX2 for the source");
  // Early schemas have no isNegative.
  candidate.difference_is_dip =
      Get<bool>(values, kIsNegative).value_or(Number(values, kPsfFlux).value_or(0) < 0);
  return candidate;
}

}  // namespace

absl::Status CheckIsAlertSchema(const AvroSchema& schema) {
  if (!schema.Has("candidate") && !schema.Has("diaSource")) {
    return Invalid(
        "it holds no alerts: its records have neither ZTF's candidate nor Rubin's diaSource");
  }
  if (schema.Has(kCutouts.back())) return absl::OkStatus();
  return Invalid("it holds no alerts with stamps: its records have no ", kCutouts.back());
}

absl::StatusOr<Alert> DecodeAlert(AvroDecoder& in, const AvroSchema& schema) {
  RB_ASSIGN_OR_RETURN(const Values values, in.Pick(schema, Paths()));
  std::string id = Id(values);
  if (absl::Status length = CheckIdLength(id); !length.ok()) return Alert{"", std::move(length)};
  bool has_stray_bytes = false;
  Alert alert{std::move(id), ToCandidate(values, schema.Has("diaSource"), has_stray_bytes)};
  alert.is_whole = alert.candidate.ok() && !has_stray_bytes;
  return alert;
}

}  // namespace rbserve
