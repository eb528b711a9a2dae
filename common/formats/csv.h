#pragma once

#include <string>
#include <string_view>

namespace rbserve {

// Quotes as RFC 4180 says. Text that a spreadsheet would run as a formula gets a leading
// apostrophe. Numbers are left alone.
std::string CsvField(std::string_view text);

}  // namespace rbserve
