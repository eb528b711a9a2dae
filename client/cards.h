// An HTML page with a card for each candidate.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "client/scorer.h"

namespace rbserve {

// The side of the stamps that a card shows.
inline constexpr int kPictureSize = 41;

// `pictures` are from StampPictures.
nlohmann::json Card(const v1::Result& result, const Scorer& scorer, nlohmann::json pictures,
                    const std::vector<std::string>& lines = {});

std::string CardsPage(const std::string& title, const std::string& description,
                      const std::vector<nlohmann::json>& cards);

}  // namespace rbserve
