// When a frame was exposed, from its header.
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "common/formats/header_cards.h"

namespace rbserve {

std::optional<double> ReadExposureSeconds(const HeaderCards& header);

// The exposure's start as an MJD in UTC, or its middle where the header gives only that and no
// length. NOT_FOUND where it has no time of day. Any other error names the cards that leave it in
// doubt.
absl::StatusOr<double> ReadMjd(const HeaderCards& header);

}  // namespace rbserve
