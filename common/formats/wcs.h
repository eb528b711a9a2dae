#pragma once

#include <memory>
#include <optional>
#include <string>

#include "common/image/image.h"

struct wcsprm;

namespace rbserve {

// Degrees, in the header's own equatorial frame.
struct SkyPosition {
  double ra = 0;
  double dec = 0;
};

// A frame's world coordinates through wcslib, with SIP or TPV distortion. For one thread.
class Wcs {
 public:
  // Absent where the cards give no RA and Dec.
  static std::optional<Wcs> FromHeader(const std::string& cards);

  std::optional<SkyPosition> ToSky(Position position);

 private:
  explicit Wcs(std::shared_ptr<wcsprm> system) : system_(std::move(system)) {}

  std::shared_ptr<wcsprm> system_;
};

}  // namespace rbserve
