#pragma once

#include "common/cli/options.h"
#include "common/model/network/device.h"

namespace rbserve {

// --device, which refuses one that this build or this machine lacks.
void AddDeviceOption(CLI::App& app, Device& device);

}  // namespace rbserve
