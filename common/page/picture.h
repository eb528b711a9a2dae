#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "common/image/candidate.h"

namespace rbserve {

// A PNG as a data: URI, from black at 0 to white at 1, with y up and missing pixels in blue.
std::string PictureUri(const Image& shades);

// What a page's "stamps" part shows: a `plane` and a `uri` for each of the stamps.
nlohmann::json StampPictures(const Candidate& stamps);

}  // namespace rbserve
