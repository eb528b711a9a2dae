#include "common/formats/npy.h"

#include <algorithm>
#include <cstring>
#include <fstream>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "common/base/status.h"
#include "common/formats/stamp_layout.h"
#include "re2/re2.h"

namespace rbserve {
namespace {

struct NumberType {
  std::string_view code;
  size_t size;
  float (*decode)(const char* bytes, bool big_endian);
};

template <typename T>
constexpr NumberType Type(std::string_view code) {
  return {code, sizeof(T), [](const char* bytes, bool big_endian) {
            std::array<char, sizeof(T)> native;
            std::memcpy(native.data(), bytes, sizeof(T));
            if (big_endian) std::ranges::reverse(native);
            T value;
            std::memcpy(&value, native.data(), sizeof(T));
            return static_cast<float>(value);
          }};
}

constexpr std::array kTypes = {
    Type<_Float16>("f2"), Type<float>("f4"),    Type<double>("f8"),   Type<long double>("f16"),
    Type<int8_t>("i1"),   Type<int16_t>("i2"),  Type<int32_t>("i4"),  Type<int64_t>("i8"),
    Type<uint8_t>("u1"),  Type<uint16_t>("u2"), Type<uint32_t>("u4"), Type<uint64_t>("u8"),
};

struct Header {
  NumberType type;
  bool big_endian = false;
  bool fortran_order = false;
  std::vector<int64_t> shape;
  int64_t data_start = 0;
};

absl::StatusOr<Header> ReadHeader(std::istream& in) {
  std::array<char, 8> start{};
  uint32_t length = 0;
  in.read(start.data(), start.size());
  const int major = static_cast<unsigned char>(start[6]);
  in.read(reinterpret_cast<char*>(&length), major == 1 ? 2 : 4);
  if (in && (major < 1 || major > 3)) return Invalid("the .npy version is ", major, ", not 1 to 3");
  if (length > 1 << 20) return Invalid("the .npy header claims ", length, " bytes");
  std::string text(length, '\0');
  if (!in.read(text.data(), length)) return absl::DataLossError("the file is cut off");

  static const RE2 kType(R"(['"]descr['"]\s*:\s*['"]([<>|=]?)([^'"]*)['"])");
  static const RE2 kOrder(R"(['"]fortran_order['"]\s*:\s*(True|False))");
  static const RE2 kShape(R"(['"]shape['"]\s*:\s*\(([\d, L]*)\))");
  std::string byte_order;
  std::string code;
  std::string order;
  std::string shape;
  if (!RE2::PartialMatch(text, kOrder, &order) || !RE2::PartialMatch(text, kShape, &shape)) {
    return Invalid("the .npy header is damaged");
  }
  if (!RE2::PartialMatch(text, kType, &byte_order, &code)) code = "records";
  const auto type = std::ranges::find(kTypes, code, &NumberType::code);
  if (type == kTypes.end()) {
    return Invalid("the array's type is ", code, ", but pixels are integers or real numbers");
  }
  Header header{*type, byte_order == ">", order == "True", {}, in.tellg()};
  for (const auto axis : absl::StrSplit(shape, absl::ByAnyChar(", L"), absl::SkipEmpty())) {
    if (!absl::SimpleAtoi(axis, &header.shape.emplace_back())) {
      return Invalid("the .npy header is damaged");
    }
  }
  return header;
}

class NpyArray {
 public:
  NpyArray(std::ifstream in, Header header, StampLayout layout)
      : in_(std::move(in)), header_(std::move(header)), layout_(std::move(layout)) {}

  int64_t rows() const { return layout_.rows; }

  absl::StatusOr<Candidate> Read(int64_t row) {
    if (row < first_ || row >= first_ + count_) RB_RETURN_IF_ERROR(LoadBlock(row));
    std::vector<float> values(layout_.RowSize());
    for (size_t i = 0; i < values.size(); ++i) {
      const size_t at = header_.fortran_order ? FortranIndex(i) * count_ + (row - first_)
                                              : (row - first_) * values.size() + i;
      values[i] = header_.type.decode(&block_[at * header_.type.size], header_.big_endian);
    }
    return layout_.Unpack(values);
  }

 private:
  // Where value `index` of a row lies when that row's axes are reversed.
  size_t FortranIndex(size_t index) const {
    size_t reversed = 0;
    for (size_t axis = header_.shape.size(); axis-- > (layout_.has_rows ? 1 : 0);) {
      reversed = reversed * header_.shape[axis] + index % header_.shape[axis];
      index /= header_.shape[axis];
    }
    return reversed;
  }

  // Many rows at once, because in Fortran order each one is spread over the whole file.
  absl::Status LoadBlock(int64_t first) {
    constexpr int64_t kBlockBytes = 16 << 20;
    const int64_t size = header_.type.size;
    const int64_t row_size = layout_.RowSize();
    const int64_t count = std::clamp<int64_t>(kBlockBytes / (row_size * size), 1, rows() - first);
    count_ = 0;
    block_.resize(count * row_size * size);
    const auto read = [&](int64_t from, int64_t to, int64_t values) {
      in_.seekg(header_.data_start + from * size).read(&block_[to * size], values * size);
    };
    if (header_.fortran_order) {
      for (int64_t i = 0; i < row_size; ++i) read(i * rows() + first, i * count, count);
    } else {
      read(first * row_size, 0, count * row_size);
    }
    if (!in_) return absl::DataLossError("the file could not be read to its end");
    first_ = first;
    count_ = count;
    return absl::OkStatus();
  }

  std::ifstream in_;
  Header header_;
  StampLayout layout_;
  std::string block_;
  int64_t first_ = 0;
  int64_t count_ = 0;
};

}  // namespace

absl::Status ReadNpyStamps(const std::string& name, const StampOptions& options, RowSink sink) {
  std::ifstream in(name, std::ios::binary);
  RB_ASSIGN_OR_RETURN(Header header, ReadHeader(in));
  RB_ASSIGN_OR_RETURN(const StampLayout layout, StampLayout::Infer(header.shape, options));
  const int64_t data_bytes = std::streamoff{in.seekg(0, std::ios::end).tellg()} - header.data_start;
  const int64_t row_bytes = layout.RowSize() * header.type.size;
  if (data_bytes / row_bytes < layout.rows) {
    return absl::DataLossError(absl::StrCat("the file is cut off: it holds ",
                                            data_bytes / row_bytes, " of its ", layout.rows,
                                            " rows"));
  }
  NpyArray array(std::move(in), std::move(header), layout);
  for (int64_t row = 0; row < layout.rows; ++row) sink(layout.Id(name, row), array.Read(row));
  return absl::OkStatus();
}

}  // namespace rbserve
