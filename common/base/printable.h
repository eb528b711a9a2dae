#pragma once

#include <string>
#include <string_view>

namespace rbserve {

// Writes control characters, and bytes that are not UTF-8, as \x1b, so that a user's text cannot
// forge a line or drive a terminal.
std::string Printable(std::string_view text);

}  // namespace rbserve
