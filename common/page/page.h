// HTML pages that need no other file and run no script.
#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace rbserve {

// `body` and `parts`, which it may include by name, are inja templates. They may also include
// "stamps", which shows `item.pictures`. Every string in `data` is escaped. It has a `title`.
std::string RenderPage(std::string_view body, nlohmann::json data,
                       const std::map<std::string, std::string_view>& parts = {});

}  // namespace rbserve
