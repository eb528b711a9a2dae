// SHA-256 as lower-case hexadecimal, as sha256sum prints it.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace rbserve {

std::string Sha256(std::string_view bytes);

// Streams the file.
absl::StatusOr<std::string> Sha256OfFile(const std::filesystem::path& path);

}  // namespace rbserve
