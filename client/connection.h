#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "rbserve/v1/scorer.pb.h"

namespace grpc {
class Channel;
}

namespace rbserve {

struct ConnectionOptions {
  std::string server;
  double timeout = 60;
  bool tls = false;  // Each of the next implies it.
  std::string tls_ca;
  std::string tls_cert;
  std::string tls_key;
  std::string tls_name;
};

// Calls to a server, or in turn to each that its name stands for. A call that finds the server busy
// or gone is made again, with back-off, until its timeout. Errors name the address. Copies share
// the connection, and any thread may call.
class Connection {
 public:
  // Gives a server that is starting a few seconds.
  static absl::StatusOr<Connection> Open(const ConnectionOptions& options);

  double timeout_seconds() const { return timeout_seconds_; }
  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }

  absl::StatusOr<v1::ListModelsResponse> ListModels() const;
  absl::StatusOr<v1::ScoreBatchResponse> ScoreBatch(const v1::ScoreBatchRequest& request) const;

  // The version that `model` means now.
  absl::StatusOr<v1::ModelInfo> Describe(const std::string& model) const;

 private:
  Connection() = default;

  template <typename Response, typename Method, typename Request>
  absl::StatusOr<Response> Call(Method method, const Request& request, double seconds,
                                bool retry = true) const;

  std::string address_;
  double timeout_seconds_ = 0;
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace rbserve
