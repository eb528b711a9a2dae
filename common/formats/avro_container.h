// An Avro object container file, a block at a time.
#pragma once

#include <cstdint>
#include <istream>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "common/formats/avro_schema.h"

namespace rbserve {

inline constexpr std::string_view kAvroMagic = "Obj\x01";
// Before and after it is inflated.
inline constexpr int64_t kMaxAvroBlockBytes = 64 << 20;

struct AvroBlock {
  int64_t records = 0;
  std::string bytes;  // Inflated.
  // Why a block with no compression has no proper end. Its first records may still be whole.
  absl::Status damage;
};

class AvroContainer {
 public:
  // `in` must be able to seek, and outlive the result.
  static absl::StatusOr<AvroContainer> Open(std::istream& in);

  // That of the last block, since files may have been joined.
  const AvroSchema& schema() const { return *schema_; }

  bool AtEnd() const { return at_ >= size_; }
  // After an error it goes on from the next sync marker, so damage costs only its own block.
  absl::StatusOr<AvroBlock> NextBlock();

 private:
  explicit AvroContainer(std::istream& in);

  std::string Read(int64_t from, int64_t most);
  absl::Status ReadHeader();
  absl::StatusOr<AvroBlock> ReadPackedBlock();
  absl::StatusOr<AvroBlock> ReadBlock();
  // Returns where the marker starts, or the file's end.
  int64_t SkipPastMarker();
  std::optional<AvroBlock> Salvage(int64_t start, int64_t end);

  std::istream* in_;
  int64_t size_;
  int64_t at_ = 0;
  std::string marker_;
  absl::StatusOr<std::string> (*unpack_)(std::string&&) = nullptr;
  std::shared_ptr<const AvroSchema> schema_;
};

}  // namespace rbserve
