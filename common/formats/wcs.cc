#include "common/formats/wcs.h"

#include <wcslib/wcs.h>
#include <wcslib/wcsfix.h>
#include <wcslib/wcshdr.h>

#include <string_view>
#include <vector>

#include "absl/strings/str_replace.h"
#include "common/base/status.h"
#include "re2/re2.h"

namespace rbserve {
namespace {

constexpr size_t kCard = 80;

// Leaves the one distortion that CTYPE names. wcslib would apply both where a pipeline wrote two.
std::string SettleDistortion(std::string header) {
  // SCAMP writes TPV's terms under the name TAN.
  if (header.find("PV2_1 ") != std::string::npos) {
    absl::StrReplaceAll({{"--TAN'", "--TPV'"}}, &header);
  }
  const bool sip = header.find("-SIP'") != std::string::npos;
  const bool tpv = header.find("-TPV'") != std::string::npos;
  std::string kept;
  for (size_t start = 0; start + kCard <= header.size(); start += kCard) {
    const std::string_view card = std::string_view(header).substr(start, kCard);
    if (sip && card.starts_with("PV")) continue;
    if (tpv && (card.starts_with("A_") || card.starts_with("B_") || card.starts_with("AP_") ||
                card.starts_with("BP_"))) {
      continue;
    }
    kept += card;
  }
  return kept;
}

// Without a scale wcslib assumes one degree a pixel.
bool HasScale(const wcsprm& wcs) {
  return wcs.altlin != 0 || wcs.cdelt[0] != 1 || wcs.cdelt[1] != 1;
}

}  // namespace

absl::StatusOr<Wcs> Wcs::FromHeader(const std::string& cards) {
  std::string header = SettleDistortion(cards);
  int rejected = 0;
  int count = 0;
  wcsprm* systems = nullptr;
  if (wcspih(header.data(), header.size() / kCard, WCSHDR_all, 0, &rejected, &count, &systems)) {
    return Invalid("wcslib cannot parse the header");
  }
  const std::shared_ptr<wcsprm> owner(systems,
                                      [count](wcsprm* all) mutable { wcsvfree(&count, &all); });
  for (int i = 0; i < count; ++i) {
    wcsprm& wcs = systems[i];
    if (wcs.alt[0] != ' ' || wcs.naxis < 2 || !HasScale(wcs)) continue;
    cdfix(&wcs);
    unitfix(0, &wcs);
    if (wcsset(&wcs) != 0) return Invalid("wcslib finds the WCS invalid");
    if (wcs.lng < 0) break;
    if (std::string_view(wcs.lngtyp) != "RA") {
      return Invalid("the WCS is in ", wcs.lngtyp, ", not RA");
    }
    const std::string_view system = wcs.radesys;
    if (system != "ICRS" && !(system == "FK5" && wcs.equinox == 2000)) {
      return Invalid("the WCS is ", system, " at ", wcs.equinox, ", not ICRS or FK5 at 2000");
    }
    return Wcs({owner, &wcs});
  }
  return absl::NotFoundError("the header has no celestial coordinates");
}

std::optional<SkyPosition> Wcs::ToSky(Position position) {
  wcsprm& wcs = *system_;
  std::vector<double> pixel(wcs.naxis, 1);
  std::vector<double> intermediate(wcs.naxis);
  std::vector<double> world(wcs.naxis);
  pixel[0] = position.x;
  pixel[1] = position.y;
  double phi = 0;
  double theta = 0;
  int invalid = 0;
  if (wcsp2s(&wcs, 1, wcs.naxis, pixel.data(), intermediate.data(), &phi, &theta, world.data(),
             &invalid) != 0) {
    return std::nullopt;
  }
  return SkyPosition{.ra = std::fmod(world[wcs.lng] + 360, 360), .dec = world[wcs.lat]};
}

std::vector<std::string> WcsCards(const std::string& cards) {
  static const RE2 kKeyword(
      R"(^(WCSAXES|(CTYPE|CUNIT|CRPIX|CRVAL|CDELT|CROTA)[12]|(CD|PC)0*[12]_?0*[12]|P[VS][12]_\d+|)"
      R"([AB]P?_(ORDER|\d+_\d+)|WAT\d_\d+|L(ON|AT)POLE|RADEC?SYS|EQUINOX|EPOCH) *=)",
      RE2::Latin1);
  std::vector<std::string> kept;
  for (size_t start = 0; start + kCard <= cards.size(); start += kCard) {
    std::string card = cards.substr(start, kCard);
    if (RE2::PartialMatch(card, kKeyword)) kept.push_back(std::move(card));
  }
  return kept;
}

}  // namespace rbserve
