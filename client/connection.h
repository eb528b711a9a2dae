#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "client/replicas.h"
#include "rbserve/v1/scorer.pb.h"

namespace grpc {
class ClientContext;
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

// Calls to a server, or in turn to each that its name stands for. A call that fails at one is made
// at the others. While they are busy or gone it is made again, with back-off, until its timeout.
// Errors name the address. Copies share the connection, and any thread may call.
class Connection {
 public:
  // Gives a server that is starting a few seconds.
  static absl::StatusOr<Connection> Open(const ConnectionOptions& options);

  double timeout_seconds() const { return timeout_seconds_; }
  // Those that are connected or, if none is, one.
  std::vector<std::shared_ptr<grpc::Channel>> Channels() const;

  absl::StatusOr<v1::ListModelsResponse> ListModels() const {
    return ListModels(timeout_seconds_, /*retry=*/true);
  }
  // With a `fingerprint`, an answer from any other model counts as that server's failure.
  absl::StatusOr<v1::ScoreBatchResponse> ScoreBatch(const v1::ScoreBatchRequest& request,
                                                    const std::string& fingerprint = "") const;

  struct Version {
    v1::ModelInfo info;
    std::string fingerprint;
  };
  // The one that `model` means now.
  absl::StatusOr<Version> Describe(const std::string& model) const;

 private:
  Connection() = default;

  using Attempt = absl::FunctionRef<absl::Status(Replica& replica, grpc::ClientContext& context)>;
  absl::Status Call(Attempt attempt, double seconds, bool retry = true) const;
  absl::StatusOr<v1::ListModelsResponse> ListModels(double seconds, bool retry) const;
  absl::Status Explain(const absl::Status& failure, const Replica& replica) const;

  std::string address_;
  double timeout_seconds_ = 0;
  std::shared_ptr<Replicas> replicas_;
  // Set while no server has been reached since a call spent its whole timeout on that. Calls then
  // try each server once, so that a long run against a dead one still ends.
  std::shared_ptr<std::atomic<bool>> unreachable_ = std::make_shared<std::atomic<bool>>();
};

}  // namespace rbserve
