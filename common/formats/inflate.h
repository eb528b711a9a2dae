#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace rbserve {

// kGzip stops after the first member. kGzipMembers reads on, as files that `cat` has joined need.
enum class Wrapper { kGzip, kGzipMembers, kNone };

// RESOURCE_EXHAUSTED as soon as there are more than `limit` bytes.
absl::StatusOr<std::string> Inflate(std::string_view packed, Wrapper wrapper, size_t limit);

}  // namespace rbserve
