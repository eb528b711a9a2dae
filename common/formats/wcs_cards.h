// Finds the current astrometric solution in a header, which may also hold parts of earlier ones.
#pragma once

#include "absl/status/statusor.h"
#include "common/formats/header_cards.h"

namespace rbserve {

// Every card that may belong to a WCS.
HeaderCards WcsCards(const HeaderCards& header);

// Those of the current solution alone, in standard form. NOT_FOUND where there is no celestial one.
// Any other error names the cards that leave it in doubt.
absl::StatusOr<HeaderCards> CurrentSolution(const HeaderCards& header);

// An extension's header, with what it inherits of the primary's WCS.
HeaderCards InheritWcs(HeaderCards extension, const HeaderCards& primary);

}  // namespace rbserve
