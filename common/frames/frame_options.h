#pragma once

#include "common/cli/options.h"
#include "common/frames/frame_reader.h"

namespace rbserve {

void AddFrameOptions(CLI::App& app, FrameOptions& options);

}  // namespace rbserve
