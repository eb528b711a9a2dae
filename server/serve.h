// The server's life, from its first port to its last answer.
#pragma once

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "common/model/network/device.h"
#include "common/wire/wire.h"
#include "server/admission.h"
#include "server/ports.h"

namespace rbserve {

struct ServerOptions {
  std::optional<std::string> registry;
  double poll_seconds = 1;
  std::string listen = kDefaultAddress;
  std::optional<std::string> health_listen;
  std::optional<std::string> metrics_listen;
  bool plaintext = false;
  PortOptions port;
  Admission::Limits limits;
  double stop_delay = 0;
  int threads = 0;
  Device device = Device::kCpu;
};

// Returns after SIGTERM or SIGINT. Call it before any thread starts.
absl::Status Serve(const ServerOptions& options);

}  // namespace rbserve
