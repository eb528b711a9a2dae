// The registry that comes with the programs.
#pragma once

#include <filesystem>

#include "absl/status/statusor.h"

namespace rbserve {

inline constexpr const char* kBuiltInModel = "generic";

// ../share/rbserve/models from the running program's folder, in a build and in an install alike.
absl::StatusOr<std::filesystem::path> BuiltInRegistry();

}  // namespace rbserve
