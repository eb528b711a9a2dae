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
  int state = inflateInit2(&stream, wrapper == Wrapper::kGzip ? 16 + MAX_WBITS : -MAX_WBITS);
  const absl::Cleanup end = [&] { inflateEnd(&stream); };
  std::string bytes;
  while (state == Z_OK && stream.total_out == bytes.size() && bytes.size() <= limit) {
    bytes.resize(std::min(limit + 1, 2 * std::max(bytes.size(), packed.size() + 1)));
    stream.next_out = reinterpret_cast<Bytef*>(&bytes[stream.total_out]);
    stream.avail_out = bytes.size() - stream.total_out;
    state = inflate(&stream, Z_NO_FLUSH);
  }
  if (stream.total_out > limit) {
    return absl::ResourceExhaustedError(
        absl::StrCat(packed.size(), " bytes inflate to more than the limit of ", limit));
  }
  if (state != Z_STREAM_END) {
    return absl::DataLossError("the compressed data are cut off or damaged");
  }
  bytes.resize(stream.total_out);
  return bytes;
}

}  // namespace rbserve
