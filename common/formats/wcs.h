#pragma once

#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "common/image/image.h"

struct wcsprm;  // NOLINT(readability-identifier-naming): wcslib's.

namespace rbserve {

// Degrees, in ICRS or in FK5 at J2000, which differ by under 0.1 arcseconds.
struct SkyPosition {
  double ra = 0;
  double dec = 0;
};

// A frame's world coordinates through wcslib, with SIP or TPV distortion. For one thread.
class Wcs {
 public:
  // NOT_FOUND where the cards have no celestial coordinates. Any other error says why theirs are
  // no use.
  static absl::StatusOr<Wcs> FromHeader(const std::string& cards);

  std::optional<SkyPosition> ToSky(Position position);

 private:
  explicit Wcs(std::shared_ptr<wcsprm> system) : system_(std::move(system)) {}

  std::shared_ptr<wcsprm> system_;
};

}  // namespace rbserve
