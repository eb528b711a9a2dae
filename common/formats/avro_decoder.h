// Avro's binary encoding.
#pragma once

#include <cstdint>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "common/formats/avro_schema.h"

namespace rbserve {

// Null or absent, or a value. Strings and bytes refer to the decoder's bytes.
using AvroValue = std::variant<std::monostate, bool, int64_t, double, std::string_view>;

// Whatever the bytes and the schema, its work grows only with the bytes, and it allocates nothing
// that they size. After an error it reads zeros.
class AvroDecoder {
 public:
  explicit AvroDecoder(std::string_view bytes);

  const absl::Status& status() const { return status_; }
  size_t left() const { return bytes_.size(); }

  int64_t Long();
  std::string_view Fixed(uint64_t size);
  std::string_view Bytes() { return Fixed(Long()); }
  // How many items of an array or a map follow. 0 at its end.
  uint64_t ItemCount();

  // Reads one record, and returns the value at each of `paths`, of which there are at most 32.
  absl::StatusOr<std::vector<AvroValue>> Pick(const AvroSchema& schema,
                                              absl::Span<const AvroPath> paths);

 private:
  class Picker;
  void Fail(absl::Status status);

  std::string_view bytes_;
  // Nulls and empty records take no bytes, so a few bytes could claim endless work.
  uint64_t steps_left_;
  absl::Status status_;
};

}  // namespace rbserve
