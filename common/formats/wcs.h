#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "common/formats/sky_position.h"
#include "common/formats/wcs_lookup.h"

struct wcsprm;  // NOLINT(readability-identifier-naming): wcslib's.

namespace rbserve {

// What a file holds of its world coordinates.
struct WcsHeader {
  HeaderCards cards;
  absl::StatusOr<std::vector<LookupTable>> tables = std::vector<LookupTable>();
};

// A frame's world coordinates through wcslib, with their distortion. For one thread.
class Wcs {
 public:
  // NOT_FOUND where there are no celestial coordinates. Any other error says why they are no use.
  static absl::StatusOr<Wcs> FromHeader(const WcsHeader& header);

  std::optional<SkyPosition> ToSky(Position position);
  // Absent where the solution does not reach, far off the frame.
  std::optional<Position> ToPixel(SkyPosition sky);

 private:
  Wcs(std::shared_ptr<wcsprm> system, std::vector<LookupTable> tables)
      : system_(std::move(system)), tables_(std::move(tables)) {}

  std::shared_ptr<wcsprm> system_;
  std::vector<LookupTable> tables_;
};

}  // namespace rbserve
