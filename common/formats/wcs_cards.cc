#include "common/formats/wcs_cards.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "common/base/status.h"
#include "re2/re2.h"

namespace rbserve {
namespace {

// Patterns of keys.
constexpr const char* kReferenceFrame = "RADEC?SYS|EQUINOX|EPOCH";
constexpr const char* kAxes = "(CTYPE|CUNIT|CRPIX|CRVAL)[12]|L(ON|AT)POLE";
constexpr const char* kCd = "CD[12]_[12]";
constexpr const char* kPc = "PC[12]_[12]";
constexpr const char* kScale = "(CDELT|CROTA)[12]";
constexpr const char* kPv = R"(PV[12]_\d+)";
constexpr const char* kSip = R"([AB]P?_(ORDER|\d+_\d+))";
constexpr const char* kIraf = R"(WAT\d_\d+)";
constexpr const char* kPlate =
    R"(PLT(RA[HMS]|DEC(SN|[DMS]))|CNPIX[12]|[XY]PIXELSZ|PPO\d|AMD[XY]\d+)";

HeaderCards Select(const HeaderCards& header, const std::string& keys) {
  const RE2 pattern(keys, RE2::Latin1);
  HeaderCards selected;
  for (const HeaderCard& card : header.all()) {
    if (RE2::FullMatch(card.key, pattern)) selected.Add(card);
  }
  return selected;
}

bool Any(const HeaderCards& header, const std::string& keys) {
  return !Select(header, keys).all().empty();
}

bool AnyNonZero(const HeaderCards& header, const std::string& keys) {
  return std::ranges::any_of(Select(header, keys).all(),
                             [](const HeaderCard& card) { return card.Number() != 0; });
}

// Appends each of those cards once, with a number as a number and a word in capitals.
absl::Status Keep(const HeaderCards& header, const std::string& keys, HeaderCards& solution) {
  static const RE2 kWords("CTYPE.|CUNIT.|RADEC?SYS|PLTDECSN");
  const HeaderCards selected = Select(header, keys);
  for (const HeaderCard& card : selected.all()) {
    const bool is_word = RE2::FullMatch(card.key, kWords);
    // Such as J2000.0.
    const HeaderCard plain{
        .value = card.value.substr(card.key == "EQUINOX" && card.Word().find_first_of("BJ") == 0)};
    if (!is_word && !plain.Number()) return Invalid(card.key, " is not a number");
    if (const HeaderCard* earlier = solution.Find(card.key)) {
      if (is_word ? earlier->Word() == card.Word() : earlier->Number() == plain.Number()) continue;
      return Invalid(card.key, " is there twice, as ", earlier->value, " and as ", card.value);
    }
    if (!is_word) {
      solution.Add(card.key, *plain.Number());
    } else {
      solution.Add(card.key, card.key.starts_with("CUNIT") ? card.value : card.Word());
    }
  }
  return absl::OkStatus();
}

// Renames the drafts' CD001002 and PC01_02 to CD1_2 and PC1_2.
HeaderCards WithStandardMatrixKeys(const HeaderCards& header) {
  static const RE2 kMatrix("^(CD|PC)0+([12])_?0+([12])$");
  HeaderCards renamed;
  for (HeaderCard card : header.all()) {
    RE2::Replace(&card.key, kMatrix, R"(\1\2_\3)");
    renamed.Add(std::move(card));
  }
  return renamed;
}

// By rows, in the units of CUNIT a pixel.
using Matrix = std::array<double, 4>;

Matrix ReadMatrix(const HeaderCards& header, const std::string& form) {
  Matrix matrix{};
  for (int i = 0; i < 4; ++i) {
    const int row = 1 + i / 2;
    const int column = 1 + i % 2;
    const std::optional<double> value = header.Number(absl::StrCat(form, row, "_", column));
    matrix[i] = form == "CD" ? value.value_or(0)
                             : value.value_or(row == column) *
                                   header.Number(absl::StrCat("CDELT", row)).value_or(1);
  }
  return matrix;
}

// Where a card is absent wcslib assumes a degree a pixel. All-sky cameras reach 0.3.
bool HasScale(const Matrix& matrix, const HeaderCards& header) {
  const std::string unit = header.Word("CUNIT1");
  const double largest = unit.starts_with("ARC") || unit == "MAS" ? HUGE_VAL : 0.5;
  return matrix[0] * matrix[3] != matrix[1] * matrix[2] &&
         std::hypot(matrix[0], matrix[1]) < largest && std::hypot(matrix[2], matrix[3]) < largest;
}

absl::Status KeepLinearPart(const HeaderCards& header, HeaderCards& solution) {
  const Matrix cd = ReadMatrix(header, "CD");
  const Matrix pc = ReadMatrix(header, "PC");
  const bool has_pc_scale = HasScale(pc, header) && Any(header, absl::StrCat(kPc, "|CDELT[12]"));
  if (!HasScale(cd, header)) {
    if (has_pc_scale && !AnyNonZero(header, kCd)) {
      return Keep(header, Any(header, kPc) ? absl::StrCat(kPc, "|CDELT[12]") : kScale, solution);
    }
    return Invalid("the WCS has no pixel scale: its CD, PC and CDELT cards are absent, 0 or 1");
  }
  // The standard lets CD override CDELT and CROTA, but forbids it beside PC.
  for (int i = 0; has_pc_scale && Any(header, kPc) && i < 4; ++i) {
    if (std::abs(cd[i] - pc[i]) <= 1e-5 * std::hypot(cd[0], cd[1])) continue;
    return Invalid("the CD and the PC cards give different solutions; delete the older ones");
  }
  return Keep(header, kCd, solution);
}

// Whether a TAN header's PV cards are a polynomial, which SCAMP writes under that name.
absl::StatusOr<bool> TanIsTpv(const HeaderCards& header) {
  if (AnyNonZero(header, R"([AB]_\d+_\d+)")) {
    return Invalid("there are SIP cards such as A_ORDER, but CTYPE1 does not end in -SIP; add ",
                   "that if they apply, or delete them");
  }
  // SCAMP writes both linear terms beside a CD matrix. PinPoint and ASTAP write no PV.
  if (AnyNonZero(header, "PV1_1") && AnyNonZero(header, "PV2_1") && Any(header, kCd) &&
      !header.Has("PLTSOLVD")) {
    return true;
  }
  // PV2 alone is another projection's, and PV1_2 to PV1_4 may repeat the poles' defaults.
  const bool poles = header.Number("PV1_2").value_or(90) == 90;
  if (!AnyNonZero(header, poles ? R"(PV1_([015-9]|\d\d+))" : R"(PV1_\d+)") &&
      !(AnyNonZero(header, "PV1_4") && AnyNonZero(header, "PV2_4"))) {
    return false;
  }
  return Invalid("there are PV cards on a plain TAN; make CTYPE1 and CTYPE2 TPV if they apply, ",
                 "or delete them");
}

// Keeps the one distortion that the projection names. wcslib would apply any that it finds.
absl::Status KeepProjection(const HeaderCards& header, HeaderCards& solution) {
  HeaderCards types;
  RB_RETURN_IF_ERROR(Keep(header, "CTYPE[12]", types));
  std::string projection = types.Word("CTYPE1").substr(5);
  if (projection == "TAN") {
    RB_ASSIGN_OR_RETURN(const bool is_tpv, TanIsTpv(header));
    if (is_tpv) projection = "TPV";
  }
  for (const char* key : {"CTYPE1", "CTYPE2"}) {
    solution.Add(key, types.Word(key).substr(0, 5) + projection);
  }
  if (projection.ends_with("-SIP")) RB_RETURN_IF_ERROR(Keep(header, kSip, solution));
  if (projection == "TNX" || projection == "ZPX") {
    // Their spaces matter.
    const HeaderCards iraf = Select(header, kIraf);
    for (const HeaderCard& card : iraf.all()) solution.Add(card);
  } else if (projection == "TPV") {
    RB_RETURN_IF_ERROR(Keep(header, kPv, solution));
    // The convention's default, where wcslib's is 0.
    for (const char* key : {"PV1_1", "PV2_1"}) {
      if (!solution.Has(key)) solution.Add(key, 1);
    }
  } else if (!projection.starts_with("TAN")) {
    if (Any(header, R"(PV1_([5-9]|\d\d+))")) {
      return Invalid("there are a TPV solution's PV cards on the projection ", projection);
    }
    RB_RETURN_IF_ERROR(Keep(header, kPv, solution));
  }
  return absl::OkStatus();
}

absl::Status KeepReferenceFrame(const HeaderCards& header, HeaderCards& solution) {
  RB_RETURN_IF_ERROR(Keep(header, header.Has("RADESYS") ? "RADESYS" : "RADECSYS", solution));
  if (solution.Word("RADESYS") + solution.Word("RADECSYS") == "ICRS") return absl::OkStatus();
  return Keep(header, header.Has("EQUINOX") ? "EQUINOX" : "EPOCH", solution);
}

}  // namespace

HeaderCards WcsCards(const HeaderCards& header) {
  return Select(header, absl::StrCat(kReferenceFrame, "|", kAxes, "|(CD|PC)0*[12]_?0*[12]|", kScale,
                                     "|", kPv, "|", kSip, "|", kIraf, "|PLTSOLVD",
                                     header.Has("AMDX1") ? absl::StrCat("|", kPlate) : ""));
}

absl::StatusOr<HeaderCards> CurrentSolution(const HeaderCards& whole_header) {
  static const RE2 kCelestial("(RA--|DEC-|.L(ON|AT))-[A-Z]{3}(-[A-Z]{3})?");
  const HeaderCards header = WithStandardMatrixKeys(WcsCards(whole_header));
  HeaderCards solution;
  if (!RE2::FullMatch(header.Word("CTYPE1"), kCelestial) ||
      !RE2::FullMatch(header.Word("CTYPE2"), kCelestial)) {
    if (!header.Has("AMDX1")) return absl::NotFoundError("the header has no celestial coordinates");
    RB_RETURN_IF_ERROR(Keep(header, kPlate, solution));
    RB_RETURN_IF_ERROR(KeepReferenceFrame(header, solution));
    return solution;
  }
  RB_RETURN_IF_ERROR(KeepProjection(header, solution));
  for (const char* key : {"CRVAL1", "CRVAL2", "CRPIX1", "CRPIX2"}) {
    if (!header.Has(key)) return Invalid("the WCS has no ", key);
  }
  RB_RETURN_IF_ERROR(Keep(header, "(CUNIT|CRPIX|CRVAL)[12]|L(ON|AT)POLE", solution));
  RB_RETURN_IF_ERROR(KeepLinearPart(header, solution));
  RB_RETURN_IF_ERROR(KeepReferenceFrame(header, solution));
  return solution;
}

HeaderCards InheritWcs(HeaderCards extension, const HeaderCards& primary) {
  if (extension.Word("INHERIT") != "T") return extension;
  // Half of one matrix, or one distortion, must not complete another.
  const bool has_matrix = Any(extension, "(CD|PC)0*[12]_?0*[12]|CDELT[12]");
  const bool has_frame = Any(extension, kReferenceFrame);
  if (!has_frame) extension.Inherit(Select(primary, kReferenceFrame));
  const HeaderCards offered = has_matrix ? Select(primary, kAxes) : WcsCards(primary);
  for (const HeaderCard& card : offered.all()) {
    if (!extension.Has(card.key) && !RE2::FullMatch(card.key, kReferenceFrame)) extension.Add(card);
  }
  return extension;
}

}  // namespace rbserve
