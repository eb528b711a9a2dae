// Arrays as the little-endian bytes that the wire and the stored files hold.
#pragma once

#include <bit>
#include <string_view>
#include <vector>

namespace rbserve {

static_assert(std::endian::native == std::endian::little);

template <typename T>
std::string_view AsBytes(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

// Ignores a last, incomplete value.
template <typename T>
std::vector<T> FromBytes(std::string_view bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  bytes.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
  return values;
}

}  // namespace rbserve
