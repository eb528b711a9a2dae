#include "common/formats/wcs.h"

#include <wcslib/wcs.h>
#include <wcslib/wcsfix.h>
#include <wcslib/wcshdr.h>

#include <array>
#include <string_view>

#include "common/base/status.h"
#include "common/formats/wcs_cards.h"

namespace rbserve {

absl::StatusOr<Wcs> Wcs::FromHeader(const WcsHeader& header) {
  RB_ASSIGN_OR_RETURN(const HeaderCards solution, CurrentSolution(header.cards));
  RB_RETURN_IF_ERROR(header.tables.status());
  std::string records = solution.Records();
  int rejected = 0;
  int count = 0;
  wcsprm* wcs = nullptr;
  if (wcspih(records.data(), solution.all().size(), WCSHDR_all, 0, &rejected, &count, &wcs) != 0) {
    return Invalid("wcslib cannot parse the header");
  }
  std::shared_ptr<wcsprm> owner(wcs, [count](wcsprm* all) mutable { wcsvfree(&count, &all); });
  if (count == 0) return Invalid("wcslib finds no WCS in the header");
  unitfix(0, wcs);
  if (wcs->naxis != 2 || wcsset(wcs) != 0 || wcs->lng < 0) {
    return Invalid("wcslib finds the WCS invalid");
  }
  if (std::string_view(wcs->lngtyp) != "RA") {
    return Invalid("the WCS is in ", wcs->lngtyp, ", not RA");
  }
  const std::string_view system = wcs->radesys;
  if (system != "ICRS" && !(system == "FK5" && wcs->equinox == 2000)) {
    return Invalid("the WCS is ", system, " at ", wcs->equinox, ", not ICRS or FK5 at 2000");
  }
  return Wcs(std::move(owner), *header.tables);
}

std::optional<SkyPosition> Wcs::ToSky(Position position) {
  const Position corrected = ApplyLookupTables(tables_, position);
  const std::array pixel = {corrected.x, corrected.y};
  std::array<double, 2> intermediate{};
  std::array<double, 2> world{};
  double phi = 0;
  double theta = 0;
  int invalid = 0;
  if (wcsp2s(system_.get(), 1, 2, pixel.data(), intermediate.data(), &phi, &theta, world.data(),
             &invalid) != 0) {
    return std::nullopt;
  }
  return SkyPosition{.ra = std::fmod(world[system_->lng] + 360, 360), .dec = world[system_->lat]};
}

std::optional<Position> Wcs::ToPixel(SkyPosition sky) {
  std::array<double, 2> world{};
  world[system_->lng] = sky.ra;
  world[system_->lat] = sky.dec;
  std::array<double, 2> intermediate{};
  std::array<double, 2> pixel{};
  double phi = 0;
  double theta = 0;
  int invalid = 0;
  if (wcss2p(system_.get(), 1, 2, world.data(), &phi, &theta, intermediate.data(), pixel.data(),
             &invalid) != 0) {
    return std::nullopt;
  }
  // The tables' offsets are a fraction of a pixel and vary slowly, so one step inverts them.
  const Position shifted = ApplyLookupTables(tables_, {pixel[0], pixel[1]});
  return Position{2 * pixel[0] - shifted.x, 2 * pixel[1] - shifted.y};
}

}  // namespace rbserve
