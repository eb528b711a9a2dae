// A scan's results for the eye.
#pragma once

#include <string>
#include <vector>

#include "client/scan_frame.h"

namespace rbserve {

// For DS9, in image pixels: green circles with their scores for real, and dashed red for bogus.
std::string RegionFile(const ScannedFrame& frame, const Scorer& scorer);

// An HTML page of the first `shown` of `rows`, which are best first.
std::string CandidatesPage(const std::string& subject, const std::vector<const ScanRow*>& rows,
                           size_t shown, const Scorer& scorer);

}  // namespace rbserve
