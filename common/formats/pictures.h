// A picture is one plane of its stored values, with no gamma, and colour is its luma. The first
// stored row, which viewers show at the top, is y = 1, as when NumPy has read the picture.
#pragma once

#include "common/formats/stamp_file.h"

namespace rbserve {

// A transparent pixel is missing.
absl::Status ReadPngStamp(const std::string& name, const StampOptions& options, RowSink sink);
absl::Status ReadJpegStamp(const std::string& name, const StampOptions& options, RowSink sink);

}  // namespace rbserve
