#include "common/kinds/device_option.h"

namespace rbserve {

void AddDeviceOption(CLI::App& app, Device& device) {
  const auto choose = [&device](const std::string& name) {
    device = name == "cuda" ? Device::kCuda : Device::kCpu;
    if (const std::string why = WhyUnavailable(device); !why.empty()) {
      throw CLI::ValidationError("--device " + name, why);
    }
  };
  app.add_option_function<std::string>("--device", choose, "Where networks run; by default, cpu")
      ->check(CLI::IsMember({"cpu", "cuda"}));
}

}  // namespace rbserve
