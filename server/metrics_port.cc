#include "server/metrics_port.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <event2/thread.h>
#include <netinet/in.h>

#include "absl/strings/strip.h"
#include "common/base/clock.h"
#include "common/base/status.h"

namespace rbserve {
namespace {

constexpr int kIdleSeconds = 10;
constexpr int kMostRequestBytes = 16 << 10;

void Answer(evhttp_request* request, void* text) {
  const absl::StatusOr<std::string> body = Catching([&]() -> absl::StatusOr<std::string> {
    return (*static_cast<std::function<std::string()>*>(text))();
  });
  if (!body.ok()) return evhttp_send_error(request, HTTP_INTERNAL, nullptr);
  evkeyvalq* headers = evhttp_request_get_output_headers(request);
  evhttp_add_header(headers, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
  // Otherwise the idle timeout could race the next scrape.
  evhttp_add_header(headers, "Connection", "close");
  evbuffer_add(evhttp_request_get_output_buffer(request), body->data(), body->size());
  evhttp_send_reply(request, HTTP_OK, "OK", nullptr);
}

event_base* NewEventBase() {
  evthread_use_pthreads();
  // Start reports a failure itself.
  event_set_log_callback([](int, const char*) {});
  return event_base_new();
}

}  // namespace

MetricsPort::MetricsPort(std::function<std::string()> text)
    : text_(std::move(text)),
      events_(NewEventBase(), event_base_free),
      http_(evhttp_new(events_.get()), evhttp_free) {}

MetricsPort::~MetricsPort() { event_base_loopexit(events_.get(), nullptr); }

absl::StatusOr<std::unique_ptr<MetricsPort>> MetricsPort::Start(ListenAddress& address,
                                                                std::function<std::string()> text) {
  std::unique_ptr<MetricsPort> port(new MetricsPort(std::move(text)));
  evhttp* http = port->http_.get();
  const std::string host(absl::StripSuffix(absl::StripPrefix(address.host, "["), "]"));
  evhttp_bound_socket* socket = evhttp_bind_socket_with_handle(http, host.c_str(), address.port);
  if (socket == nullptr) return address.CannotListen();
  // The port is at the same offset for IPv4.
  sockaddr_in6 bound{};
  socklen_t size = sizeof(bound);
  getsockname(evhttp_bound_socket_get_fd(socket), reinterpret_cast<sockaddr*>(&bound), &size);
  address.port = ntohs(bound.sin6_port);

  // With no descriptor left, accepting would fail in a busy loop.
  evconnlistener_set_error_cb(evhttp_bound_socket_get_listener(socket), [](evconnlistener*, void*) {
    std::this_thread::sleep_for(Seconds(0.05));
  });
  evhttp_set_timeout(http, kIdleSeconds);
  evhttp_set_max_headers_size(http, kMostRequestBytes);
  evhttp_set_max_body_size(http, kMostRequestBytes);
  evhttp_set_allowed_methods(http, EVHTTP_REQ_GET);
  evhttp_set_cb(http, "/metrics", Answer, &port->text_);
  port->thread_ = std::jthread(event_base_dispatch, port->events_.get());
  return port;
}

}  // namespace rbserve
