#include "common/formats/csv.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "re2/re2.h"

namespace rbserve {

std::string CsvField(std::string_view text) {
  static const RE2 kFormula(R"(^( *[=+\-@]|[\t\r]))", RE2::Latin1);
  static const RE2 kNumber(R"([+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?)");
  const bool runs = RE2::PartialMatch(text, kFormula) && !RE2::FullMatch(text, kNumber);
  std::string field = absl::StrCat(runs ? "'" : "", text);
  if (field.find_first_of(",\"\r\n") == std::string::npos) return field;
  return absl::StrCat("\"", absl::StrReplaceAll(field, {{"\"", "\"\""}}), "\"");
}

}  // namespace rbserve
