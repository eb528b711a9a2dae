#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace rbserve {

// For schemas, and for the data of one that refers to itself.
inline constexpr int kMaxAvroDepth = 64;
inline constexpr size_t kMaxSchemaBytes = 4 << 20;

// The names of the fields that lead from a record to a value.
using AvroPath = std::vector<std::string_view>;

// What decoding needs of an Avro schema. Defaults, aliases and logical types do not change bytes.
class AvroSchema {
 public:
  enum class Kind {
    kNull,
    kBoolean,
    kLong,
    kFloat,
    kDouble,
    kBytes,
    kFixed,
    kArray,
    kMap,
    kUnion,
    kRecord
  };

  struct Type {
    Kind kind = Kind::kNull;
    size_t size = 0;                  // Of kFixed.
    std::vector<size_t> parts;        // The fields, the branches or the items, as indices of types.
    std::vector<std::string> fields;  // Their names, in a record.
  };

  static absl::StatusOr<AvroSchema> Parse(std::string_view json);
  // Also takes a schema registry's answer, and finds a type that is not defined in NAME.avsc
  // beside `path`, as Rubin publishes them. Errors name the file.
  static absl::StatusOr<AvroSchema> Read(const std::filesystem::path& path);

  size_t root() const { return root_; }
  const Type& operator[](size_t index) const { return types_[index]; }

  // Whether its records have a field of that name.
  bool Has(std::string_view field) const;

 private:
  class Parser;

  std::vector<Type> types_;
  size_t root_ = 0;
};

}  // namespace rbserve
