#include "common/formats/avro_decoder.h"

#include <bit>

#include "common/base/status.h"

namespace rbserve {

AvroDecoder::AvroDecoder(std::string_view bytes)
    : bytes_(bytes), steps_left_(10'000 + 8 * bytes.size()) {}

void AvroDecoder::Fail(absl::Status status) {
  status_.Update(std::move(status));
  bytes_ = {};
}

int64_t AvroDecoder::Long() {
  uint64_t zigzag = 0;
  for (int shift = 0; shift < 64 && !bytes_.empty(); shift += 7) {
    const uint64_t byte = static_cast<uint8_t>(Fixed(1)[0]);
    zigzag |= (byte & 0x7f) << shift;
    if (byte < 0x80) return (zigzag >> 1) ^ -(zigzag & 1);
  }
  Fail(bytes_.empty() ? absl::OutOfRangeError("the data end within a number")
                      : Invalid("a number is longer than 64 bits"));
  return 0;
}

std::string_view AvroDecoder::Fixed(uint64_t size) {
  if (size > bytes_.size()) {
    Fail(absl::OutOfRangeError(absl::StrCat("a value claims ", static_cast<int64_t>(size),
                                            " bytes but ", bytes_.size(), " are left")));
    return {};
  }
  const std::string_view taken = bytes_.substr(0, size);
  bytes_.remove_prefix(size);
  return taken;
}

uint64_t AvroDecoder::ItemCount() {
  const int64_t count = Long();
  if (count >= 0) return count;
  Long();  // A negative count has the items' size after it.
  return -static_cast<uint64_t>(count);
}

class AvroDecoder::Picker {
 public:
  Picker(AvroDecoder& in, const AvroSchema& schema, absl::Span<const AvroPath> paths)
      : in_(in), schema_(schema), paths_(paths), values_(paths.size()) {}

  std::vector<AvroValue> Run() && {
    Read(schema_.root(), {.paths = static_cast<uint32_t>((uint64_t{1} << paths_.size()) - 1)});
    return std::move(values_);
  }

 private:
  struct Place {
    uint32_t paths = 0;  // A bit for each that leads here.
    size_t names = 0;    // How many of their names it took.
    int depth = 0;
  };

  template <typename T>
  double Real() {
    T value = 0;
    in_.Fixed(sizeof(T)).copy(reinterpret_cast<char*>(&value), sizeof(T));
    return value;
  }

  void Keep(Place place, const AvroValue& value) {
    for (uint32_t bits = place.paths; bits != 0; bits &= bits - 1) {
      const int path = std::countr_zero(bits);
      if (paths_[path].size() == place.names) values_[path] = value;
    }
  }

  Place Within(Place place, std::string_view field) const {
    Place inner{0, place.names + 1, place.depth};
    for (uint32_t bits = place.paths; bits != 0; bits &= bits - 1) {
      const int path = std::countr_zero(bits);
      if (paths_[path].size() > place.names && paths_[path][place.names] == field) {
        inner.paths |= uint32_t{1} << path;
      }
    }
    return inner;
  }

  void SkipItems(const AvroSchema::Type& type, int depth) {
    for (uint64_t count = in_.ItemCount(); count > 0; count = in_.ItemCount()) {
      for (; count > 0 && in_.status_.ok(); --count) {
        if (type.kind == AvroSchema::Kind::kMap) in_.Bytes();
        Read(type.parts[0], {.depth = depth});
      }
    }
  }

  void Read(size_t index, Place place) {
    using enum AvroSchema::Kind;
    if (++place.depth > kMaxAvroDepth) {
      return in_.Fail(Invalid("the data are nested deeper than the limit of ", kMaxAvroDepth));
    }
    if (in_.steps_left_ == 0)
      return in_.Fail(Invalid("it claims far more values than it has bytes"));
    --in_.steps_left_;
    const AvroSchema::Type& type = schema_[index];
    switch (type.kind) {
      case kNull:
        return;
      case kBoolean: {
        const std::string_view byte = in_.Fixed(1);
        if (byte > "\x01") return in_.Fail(Invalid("a boolean is neither 0 nor 1"));
        return Keep(place, byte == "\x01");
      }
      case kLong:
        return Keep(place, in_.Long());
      case kFloat:
        return Keep(place, Real<float>());
      case kDouble:
        return Keep(place, Real<double>());
      case kBytes:
        return Keep(place, in_.Bytes());
      case kFixed:
        return Keep(place, in_.Fixed(type.size));
      case kArray:
      case kMap:
        return SkipItems(type, place.depth);
      case kUnion: {
        const uint64_t branch = in_.Long();
        if (branch < type.parts.size()) return Read(type.parts[branch], place);
        return in_.Fail(Invalid("a union has no branch ", static_cast<int64_t>(branch)));
      }
      case kRecord:
        for (size_t i = 0; i < type.parts.size() && in_.status_.ok(); ++i) {
          Read(type.parts[i], Within(place, type.fields[i]));
        }
    }
  }

  AvroDecoder& in_;
  const AvroSchema& schema_;
  absl::Span<const AvroPath> paths_;
  std::vector<AvroValue> values_;
};

absl::StatusOr<std::vector<AvroValue>> AvroDecoder::Pick(const AvroSchema& schema,
                                                         absl::Span<const AvroPath> paths) {
  std::vector<AvroValue> values = Picker(*this, schema, paths).Run();
  RB_RETURN_IF_ERROR(status_);
  return values;
}

}  // namespace rbserve
