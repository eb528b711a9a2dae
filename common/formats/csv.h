#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace rbserve {

// What a cell holds for `text`. Control characters are escaped, and what a spreadsheet would run as
// a formula gets a leading apostrophe. Numbers are left alone.
std::string CsvText(std::string_view text);

// That, quoted as RFC 4180 says.
std::string CsvField(std::string_view text);

struct CsvRecord {
  size_t line = 0;  // Where it starts, from 1.
  std::vector<std::string> fields;
};

// The first `most` records that hold anything, with the spaces around their fields removed. Lines
// end in LF, CRLF or CR. A space as `delimiter` stands for any run of spaces.
absl::StatusOr<std::vector<CsvRecord>> SplitCsv(std::string_view text, char delimiter, size_t most);

}  // namespace rbserve
