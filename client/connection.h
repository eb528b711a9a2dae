#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "rbserve/v1/scorer.pb.h"

namespace grpc {
class Channel;
}

namespace rbserve {

// Calls to one server, each with a deadline. Errors name the address. Copies share the
// connection, and any thread may call.
class Connection {
 public:
  Connection(std::string address, double timeout_seconds);

  double timeout_seconds() const { return timeout_seconds_; }

  absl::StatusOr<v1::ListModelsResponse> ListModels() const;
  absl::StatusOr<v1::ScoreBatchResponse> ScoreBatch(const v1::ScoreBatchRequest& request) const;

 private:
  template <typename Response, typename Method, typename Request>
  absl::StatusOr<Response> Call(Method method, const Request& request) const;

  std::string address_;
  double timeout_seconds_;
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace rbserve
