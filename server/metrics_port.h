#pragma once

#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "server/listen_address.h"

// NOLINTBEGIN(readability-identifier-naming): libevent's.
struct event_base;
struct evhttp;
// NOLINTEND(readability-identifier-naming)

namespace rbserve {

// Answers GET /metrics until it is destroyed. It is an event loop, so a connection that says or
// reads nothing holds up no other.
class MetricsPort {
 public:
  // Fills in a port of 0. `text` runs on the port's own thread.
  static absl::StatusOr<std::unique_ptr<MetricsPort>> Start(ListenAddress& address,
                                                            std::function<std::string()> text);
  ~MetricsPort();

 private:
  explicit MetricsPort(std::function<std::string()> text);

  std::function<std::string()> text_;
  std::unique_ptr<event_base, void (*)(event_base*)> events_;
  std::unique_ptr<evhttp, void (*)(evhttp*)> http_;
  std::jthread thread_;
};

}  // namespace rbserve
