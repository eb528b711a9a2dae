#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace rbserve {

// The names in it, hidden ones too, in no order.
absl::StatusOr<std::vector<std::string>> ListFolder(const std::filesystem::path& folder);

// Gets a file's name with OK, or the name of a folder that is empty or unreadable with the error.
using FileVisitor = absl::FunctionRef<void(const std::string& name, const absl::Status&)>;

// Visits `name` or, if it is a folder, every file below it in the order of their names. Hidden
// files, such as .DS_Store, are no one's data. It holds `names_at_once` names of each open folder,
// however many files there are.
void WalkFiles(const std::string& name, FileVisitor visit, size_t names_at_once = 1 << 15);

}  // namespace rbserve
