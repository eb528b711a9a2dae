#include "common/base/printable.h"

#include <unicode/utf8.h>

#include "absl/strings/str_format.h"

namespace rbserve {
namespace {

// C0, DEL and C1; the line and paragraph separators; and the bidirectional overrides and isolates.
bool IsControl(UChar32 code) {
  return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string printable;
  printable.reserve(text.size());
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  for (size_t end = 0; end < text.size();) {
    const size_t start = end;
    UChar32 code = 0;  // Negative for bytes that are not UTF-8.
    // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): inside ICU's macro.
    U8_NEXT(bytes, end, text.size(), code);
    for (size_t i = start; i < end; ++i) {
      if (IsControl(code)) {
        absl::StrAppendFormat(&printable, "\\x%02x", bytes[i]);
      } else {
        printable += text[i];
      }
    }
  }
  return printable;
}

}  // namespace rbserve
