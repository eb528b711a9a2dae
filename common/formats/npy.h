#pragma once

#include "common/formats/stamp_file.h"

namespace rbserve {

// NumPy's .npy, versions 1 to 3: any real numeric type, either byte order, C or Fortran order.
absl::Status ReadNpyStamps(const std::string& name, const StampOptions& options, RowSink sink);

}  // namespace rbserve
