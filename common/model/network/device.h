#pragma once

#include <string>

namespace rbserve {

// Where networks run.
enum class Device { kCpu, kCuda };

// Why `device` cannot be used. Empty if it can.
std::string WhyUnavailable(Device device);

}  // namespace rbserve
