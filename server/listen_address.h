#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace rbserve {

struct ListenAddress {
  // From HOST:PORT. Port 0 asks for a free one.
  static absl::StatusOr<ListenAddress> Parse(const std::string& text);

  std::string Text() const;
  absl::Status CannotListen() const;

  std::string host;  // Numeric, with brackets around IPv6. A name becomes one of its addresses.
  int port = 0;
  bool loopback = false;
};

}  // namespace rbserve
