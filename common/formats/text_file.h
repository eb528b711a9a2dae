#pragma once

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"

namespace rbserve {

// As UTF-8, from that or from any Unicode with a byte-order mark. Errors name the file.
absl::StatusOr<std::string> ReadText(const std::filesystem::path& path);

}  // namespace rbserve
