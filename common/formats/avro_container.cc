#include "common/formats/avro_container.h"

#include <snappy.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <map>

#include "absl/strings/escaping.h"
#include "common/base/status.h"
#include "common/formats/avro_decoder.h"
#include "common/formats/inflate.h"

namespace rbserve {
namespace {

constexpr int64_t kMarkerBytes = 16;
constexpr int64_t kBlockHeaderBytes = 20;  // Two numbers at their longest.
constexpr int64_t kMostHeaderBytes = 2 * kMaxSchemaBytes;

// Avro's form of it ends with the big-endian CRC-32 of the contents.
absl::StatusOr<std::string> Unsnappy(std::string&& packed) {
  absl::Status damaged = absl::DataLossError("the compressed data are damaged");
  if (packed.size() < sizeof(uint32_t)) return damaged;
  uint32_t checksum = 0;
  for (const uint8_t byte : packed.substr(packed.size() - sizeof(checksum))) {
    checksum = checksum << 8 | byte;
  }
  packed.resize(packed.size() - sizeof(checksum));
  size_t size = 0;
  if (!snappy::GetUncompressedLength(packed.data(), packed.size(), &size)) return damaged;
  if (size > kMaxAvroBlockBytes) {
    return Invalid("a block inflates to ", size, " bytes but the limit is ", kMaxAvroBlockBytes);
  }
  std::string bytes;
  if (!snappy::IsValidCompressedBuffer(packed.data(), packed.size()) ||
      !snappy::Uncompress(packed.data(), packed.size(), &bytes) ||
      crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()) != checksum) {
    return damaged;
  }
  return bytes;
}

absl::StatusOr<std::string> Unzstd(std::string&& packed) {
  const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(),
                                                                   ZSTD_freeDCtx);
  ZSTD_inBuffer in{packed.data(), packed.size(), 0};
  std::string bytes;
  // Frames need not state their size.
  for (size_t done = 0; done <= kMaxAvroBlockBytes;) {
    if (done == bytes.size()) {
      bytes.resize(std::min<size_t>(kMaxAvroBlockBytes + 1, 2 * std::max(done, packed.size() + 1)));
    }
    ZSTD_outBuffer out{bytes.data(), bytes.size(), done};
    const size_t wanted = ZSTD_decompressStream(context.get(), &out, &in);
    done = out.pos;
    if (ZSTD_isError(wanted) || (wanted > 0 && in.pos == in.size && done < bytes.size())) {
      return absl::DataLossError("the compressed data are damaged");
    }
    if (wanted == 0 && in.pos == in.size && done <= kMaxAvroBlockBytes) {
      bytes.resize(done);
      return bytes;
    }
  }
  return Invalid("a block inflates to more than the limit of ", kMaxAvroBlockBytes, " bytes");
}

struct Codec {
  std::string_view name;
  absl::StatusOr<std::string> (*unpack)(std::string&&);
};

constexpr std::array kCodecs = {
    Codec{"null",
          [](std::string&& bytes) { return absl::StatusOr<std::string>(std::move(bytes)); }},
    Codec{"deflate",
          [](std::string&& bytes) { return Inflate(bytes, Wrapper::kNone, kMaxAvroBlockBytes); }},
    Codec{"snappy", Unsnappy}, Codec{"zstandard", Unzstd}};

// A night's files share a few schemas, and parsing one takes longer than the rest of its alert.
absl::StatusOr<std::shared_ptr<const AvroSchema>> ParseOnce(std::string_view json) {
  constexpr size_t kMostKept = 8;
  thread_local std::map<std::string, std::shared_ptr<const AvroSchema>, std::less<>> known;
  if (const auto found = known.find(json); found != known.end()) return found->second;
  RB_ASSIGN_OR_RETURN(AvroSchema schema, AvroSchema::Parse(json));
  if (known.size() == kMostKept) known.clear();
  return known[std::string(json)] = std::make_shared<const AvroSchema>(std::move(schema));
}

struct Metadata {
  std::string_view schema;
  std::string_view codec = "null";
  std::string_view marker;
};

absl::StatusOr<Metadata> DecodeMetadata(AvroDecoder& in) {
  if (in.Fixed(kAvroMagic.size()) != kAvroMagic) return Invalid("this is not an Avro file");
  Metadata metadata;
  for (uint64_t count = in.ItemCount(); count > 0; count = in.ItemCount()) {
    for (; count > 0 && in.status().ok(); --count) {
      const std::string_view key = in.Bytes();
      const std::string_view value = in.Bytes();
      if (key == "avro.schema") metadata.schema = value;
      if (key == "avro.codec") metadata.codec = value;
    }
  }
  metadata.marker = in.Fixed(kMarkerBytes);
  RB_RETURN_IF_ERROR(in.status());
  return metadata;
}

}  // namespace

AvroContainer::AvroContainer(std::istream& in)
    : in_(&in), size_(in.seekg(0, std::ios::end).tellg()) {}

absl::StatusOr<AvroContainer> AvroContainer::Open(std::istream& in) {
  AvroContainer container(in);
  RB_RETURN_IF_ERROR(container.ReadHeader());
  return container;
}

std::string AvroContainer::Read(int64_t from, int64_t most) {
  std::string bytes(std::max<int64_t>(std::min(most, size_ - from), 0), '\0');
  in_->clear();
  bytes.resize(in_->seekg(from).read(bytes.data(), bytes.size()).gcount());
  return bytes;
}

absl::Status AvroContainer::ReadHeader() {
  // Its length is known only once it has been decoded.
  for (int64_t most = 32 << 10;; most *= 4) {
    const std::string start = Read(at_, most);
    AvroDecoder in(start);
    const absl::StatusOr<Metadata> metadata = DecodeMetadata(in);
    if (absl::IsOutOfRange(metadata.status()) && most < size_ - at_) {
      if (most < kMostHeaderBytes) continue;
      return Invalid("the header is damaged, or longer than the limit of ", kMostHeaderBytes,
                     " bytes");
    }
    RB_RETURN_IF_ERROR(
        About("the file is cut off or damaged within its header", metadata.status()));
    const auto codec = std::ranges::find(kCodecs, metadata->codec, &Codec::name);
    if (codec == kCodecs.end()) {
      return Invalid("its codec is \"", absl::CHexEscape(metadata->codec.substr(0, 40)),
                     "\", and not null, deflate, snappy or zstandard");
    }
    RB_ASSIGN_OR_RETURN(schema_, ParseOnce(metadata->schema));
    unpack_ = codec->unpack;
    marker_ = metadata->marker;
    at_ += start.size() - in.left();
    return absl::OkStatus();
  }
}

absl::StatusOr<AvroBlock> AvroContainer::ReadPackedBlock() {
  const std::string start = Read(at_, kBlockHeaderBytes);
  AvroDecoder in(start);
  const int64_t records = in.Long();
  const int64_t size = in.Long();
  const int64_t first = at_ + start.size() - in.left();
  if (!in.status().ok() || records < 0 || size < 0) return Invalid("a block is cut off or damaged");
  if (size > size_ - first - kMarkerBytes) {
    return absl::DataLossError(absl::StrCat("a block is cut off: it claims ", size,
                                            " bytes and a marker, but the file has only ",
                                            size_ - first, " more"));
  }
  if (size > kMaxAvroBlockBytes) {
    return Invalid("a block has ", size, " bytes but the limit is ", kMaxAvroBlockBytes);
  }
  const std::string end = Read(first + size, kMarkerBytes);
  // Half of a marker is still no accident, and seeking a whole one would lose the next block.
  size_t same = 0;
  for (size_t i = 0; i < end.size(); ++i) same += end[i] == marker_[i];
  if (same < kMarkerBytes / 2) return absl::DataLossError("no sync marker stands at a block's end");
  at_ = first + size + kMarkerBytes;
  if (same < kMarkerBytes) return absl::DataLossError("a block's sync marker is damaged");
  return AvroBlock{records, Read(first, size)};
}

int64_t AvroContainer::SkipPastMarker() {
  constexpr int64_t kPiece = 4096;
  for (; !AtEnd(); at_ += kPiece) {
    const size_t found = Read(at_, kPiece + kMarkerBytes).find(marker_);
    if (found == std::string::npos) continue;
    at_ += found + kMarkerBytes;
    return at_ - kMarkerBytes;
  }
  return size_;
}

std::optional<AvroBlock> AvroContainer::Salvage(int64_t start, int64_t end) {
  if (unpack_ != kCodecs[0].unpack) return std::nullopt;
  const std::string numbers = Read(start, kBlockHeaderBytes);
  AvroDecoder in(numbers);
  const int64_t records = in.Long();
  in.Long();
  const int64_t first = start + numbers.size() - in.left();
  if (!in.status().ok() || records <= 0 || end - first > kMaxAvroBlockBytes) return std::nullopt;
  return AvroBlock{records, Read(first, end - first)};
}

absl::StatusOr<AvroBlock> AvroContainer::ReadBlock() {
  // Files that were joined end to end. No block starts so, since its count would be negative.
  if (Read(at_, kAvroMagic.size()) == kAvroMagic) {
    RB_RETURN_IF_ERROR(ReadHeader());
    return AvroBlock();
  }
  RB_ASSIGN_OR_RETURN(AvroBlock block, ReadPackedBlock());
  RB_ASSIGN_OR_RETURN(block.bytes, unpack_(std::move(block.bytes)));
  return block;
}

absl::StatusOr<AvroBlock> AvroContainer::NextBlock() {
  const int64_t start = at_;
  absl::StatusOr<AvroBlock> block = ReadBlock();
  if (block.ok()) return block;
  const int64_t end = at_ == start ? SkipPastMarker() : at_ - kMarkerBytes;
  if (std::optional<AvroBlock> start_of_it = Salvage(start, end)) {
    start_of_it->damage =
        About(absl::StrCat("bytes ", start, " to ", std::min(at_, size_)), block.status());
    return *std::move(start_of_it);
  }
  return About(absl::StrCat("bytes ", start, " to ", std::min(at_, size_), " are lost"),
               block.status());
}

}  // namespace rbserve
