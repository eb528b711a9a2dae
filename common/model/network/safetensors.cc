#include "common/model/network/safetensors.h"

#include <c10/util/BFloat16.h>
#include <c10/util/Half.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "common/base/bytes.h"
#include "common/base/status.h"

namespace rbserve {
namespace {

using Json = nlohmann::json;

constexpr const char* kMetadata = "__metadata__";
constexpr size_t kLengthBytes = sizeof(uint64_t);

template <typename T>
std::vector<float> AsFloats(std::string_view bytes) {
  const std::vector<T> stored = FromBytes<T>(bytes);
  return {stored.begin(), stored.end()};
}

struct Type {
  std::string_view name;
  size_t size;
  std::vector<float> (*read)(std::string_view);
};

constexpr std::array kTypes = {Type{"F32", 4, FromBytes<float>}, Type{"F64", 8, AsFloats<double>},
                               Type{"F16", 2, AsFloats<c10::Half>},
                               Type{"BF16", 2, AsFloats<c10::BFloat16>}};

absl::StatusOr<Safetensors> Decode(const Json& header, std::string_view data) {
  Safetensors contents;
  size_t unclaimed = data.size();
  for (const auto& [name, entry] : header.items()) {
    if (name == kMetadata) {
      if (!entry.is_null()) entry.get_to(contents.metadata);
      continue;
    }
    const auto [first, end] = entry.at("data_offsets").get<std::array<uint64_t, 2>>();
    // Arrays do not overlap, so a small file cannot ask for much memory.
    if (first > end || end > data.size() || end - first > unclaimed) {
      return Invalid("it is cut off or damaged at ", name);
    }
    unclaimed -= end - first;
    const auto type = std::ranges::find(kTypes, entry.at("dtype").get<std::string>(), &Type::name);
    if (type == kTypes.end()) continue;
    auto shape = entry.at("shape").get<Dimensions>();
    double size = type->size;
    for (const int64_t side : shape) size *= side;
    if (size != end - first) return Invalid("the shape of ", name, " does not match its bytes");
    contents.weights[name] = {std::move(shape), type->read(data.substr(first, end - first))};
  }
  return contents;
}

}  // namespace

std::string EncodeSafetensors(const Safetensors& contents) {
  Json header = {{kMetadata, contents.metadata}};
  size_t offset = 0;
  for (const auto& [name, array] : contents.weights) {
    const size_t first = std::exchange(offset, offset + AsBytes(array.values).size());
    header[name] = {{"dtype", "F32"}, {"shape", array.shape}, {"data_offsets", {first, offset}}};
  }
  std::string text = header.dump();
  text.append(-text.size() % kLengthBytes, ' ');
  std::string bytes = absl::StrCat(AsBytes(std::vector<uint64_t>{text.size()}), text);
  bytes.reserve(bytes.size() + offset);
  for (const auto& [name, array] : contents.weights) bytes += AsBytes(array.values);
  return bytes;
}

absl::StatusOr<Safetensors> DecodeSafetensors(std::string_view bytes) {
  if (bytes.size() <= kLengthBytes || bytes[kLengthBytes] != '{') {
    return Invalid("it is not a safetensors file");
  }
  const uint64_t length = FromBytes<uint64_t>(bytes.substr(0, kLengthBytes))[0];
  bytes.remove_prefix(kLengthBytes);
  if (length > bytes.size()) return Invalid("it is cut off in its header");
  try {
    return Decode(Json::parse(bytes.substr(0, length)), bytes.substr(length));
  } catch (const Json::exception& error) {
    return Invalid("its header is damaged: ", error.what());
  }
}

}  // namespace rbserve
