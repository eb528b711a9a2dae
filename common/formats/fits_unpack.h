#pragma once

#include <cstdint>
#include <memory>

#include "absl/functional/function_ref.h"
#include "common/base/files.h"

namespace rbserve {

using SizeCheck = absl::FunctionRef<absl::Status(int64_t width, int64_t height)>;

// A FITS file in the format of gzip, bzip2 or compress. cfitsio would unpack whatever is there
// before it looks. This reads each header first, and unpacks only what that calls for. `check` sees
// the first image.
absl::StatusOr<std::unique_ptr<MemoryFile>> UnpackFits(const fs::path& path, SizeCheck check);

// Says what to do with a file that starts as a tar archive does.
absl::Status CheckNoTar(std::string_view start);

}  // namespace rbserve
