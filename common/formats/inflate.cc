#include "common/formats/inflate.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"

namespace rbserve {

absl::StatusOr<std::string> Inflate(std::string_view packed, Wrapper wrapper, size_t limit) {
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(packed.data()),
                  .avail_in = static_cast<uInt>(packed.size())};
  int state = inflateInit2(&stream, wrapper == Wrapper::kNone ? -MAX_WBITS : 16 + MAX_WBITS);
  const absl::Cleanup end = [&] { inflateEnd(&stream); };
  std::string bytes;
  while (state == Z_OK && bytes.size() - stream.avail_out <= limit) {
    if (const size_t filled = bytes.size(); stream.avail_out == 0) {
      bytes.resize(std::min(limit + 1, 2 * std::max(filled, packed.size() + 1)));
      stream.next_out = reinterpret_cast<Bytef*>(&bytes[filled]);
      stream.avail_out = bytes.size() - filled;
    }
    state = inflate(&stream, Z_NO_FLUSH);
    if (state == Z_STREAM_END && wrapper == Wrapper::kGzipMembers && stream.avail_in > 0) {
      state = inflateReset(&stream);
    }
  }
  bytes.resize(bytes.size() - stream.avail_out);
  if (bytes.size() > limit) {
    return absl::ResourceExhaustedError(
        absl::StrCat(packed.size(), " bytes inflate to more than the limit of ", limit));
  }
  if (state != Z_STREAM_END) {
    return absl::DataLossError("the compressed data are cut off or damaged");
  }
  return bytes;
}

}  // namespace rbserve
