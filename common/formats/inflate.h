#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace rbserve {

enum class Wrapper { kGzip, kNone };

// RESOURCE_EXHAUSTED as soon as there are more than `limit` bytes.
absl::StatusOr<std::string> Inflate(std::string_view packed, Wrapper wrapper, size_t limit);

}  // namespace rbserve
