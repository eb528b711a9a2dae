#include "common/formats/text_file.h"

#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include "common/base/files.h"
#include "common/base/status.h"

namespace rbserve {

absl::StatusOr<std::string> ReadText(const fs::path& path) {
  RB_RETURN_IF_ERROR(CheckInputFile(path));
  if (const size_t size = fs::file_size(path); size > size_t{1} << 30) {
    return Invalid(path.string(), ": it has ", size, " bytes but a table's limit is 1 GiB");
  }
  RB_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
  UErrorCode error = U_ZERO_ERROR;
  int32_t mark = 0;
  const char* charset = ucnv_detectUnicodeSignature(bytes.data(), bytes.size(), &mark, &error);
  std::string text;
  icu::UnicodeString(bytes.data() + mark, bytes.size() - mark, charset ? charset : "UTF-8")
      .findAndReplace(u"\u00a0", u" ")
      .toUTF8String(text);
  return text;
}

}  // namespace rbserve
