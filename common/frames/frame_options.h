#pragma once

#include "common/cli/options.h"
#include "common/frames/frame_reader.h"

namespace rbserve {

// --science, --reference, --frames and the masks.
void AddFrameListOptions(CLI::App& app, FrameListOptions& options);

void AddMaskOptions(CLI::App& app, FrameListOptions& options);

// Calibration and detection.
void AddFrameOptions(CLI::App& app, FrameOptions& options);

// After AddFrameListOptions.
void AddCatalogueOption(CLI::App& app, FrameListOptions& options);

}  // namespace rbserve
