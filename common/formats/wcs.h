#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/formats/sky_position.h"
#include "common/image/image.h"

struct wcsprm;  // NOLINT(readability-identifier-naming): wcslib's.

namespace rbserve {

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

// Those of a header's cards that hold its WCS.
std::vector<std::string> WcsCards(const std::string& cards);

}  // namespace rbserve
