#include "client/connection.h"

#include <chrono>

#include "absl/log/initialize.h"
#include "common/base/status.h"
#include "common/wire/wire.h"
#include "grpcpp/grpcpp.h"
#include "rbserve/v1/scorer.grpc.pb.h"

namespace rbserve {
namespace {

std::chrono::system_clock::time_point After(double seconds) {
  return std::chrono::system_clock::now() + std::chrono::milliseconds(std::llround(1000 * seconds));
}

}  // namespace

Connection::Connection(std::string address, double timeout_seconds)
    : address_(std::move(address)), timeout_seconds_(timeout_seconds) {
  [[maybe_unused]] static const bool kLogging = (absl::InitializeLog(), true);
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxRequestBytes);
  // An http_proxy that is meant for the web would be sent the pixels, even those for localhost.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  channel_ = grpc::CreateCustomChannel(address_, grpc::InsecureChannelCredentials(), arguments);
  // A server that a script has just started may still be loading. The first call reports a failure.
  channel_->WaitForConnected(After(std::min(timeout_seconds_, 5.0)));
}

template <typename Response, typename Method, typename Request>
absl::StatusOr<Response> Connection::Call(Method method, const Request& request) const {
  grpc::ClientContext context;
  context.set_deadline(After(timeout_seconds_));
  Response response;
  v1::Scorer::Stub stub(channel_);
  const grpc::Status status = (stub.*method)(&context, request, &response);
  if (status.ok()) return response;
  std::string message = absl::StrCat(address_, ": ", status.error_message());
  if (status.error_code() == grpc::StatusCode::UNAVAILABLE) {
    message = absl::StrCat("no server answers at ", address_, " (", status.error_message(), ")");
  } else if (status.error_code() == grpc::StatusCode::DEADLINE_EXCEEDED) {
    message =
        absl::StrCat(address_, ": no answer within the --timeout of ", timeout_seconds_, " s");
  }
  return absl::Status(static_cast<absl::StatusCode>(status.error_code()), message);
}

absl::StatusOr<v1::ListModelsResponse> Connection::ListModels() const {
  return Call<v1::ListModelsResponse>(&v1::Scorer::Stub::ListModels, v1::ListModelsRequest());
}

absl::StatusOr<v1::ScoreBatchResponse> Connection::ScoreBatch(
    const v1::ScoreBatchRequest& request) const {
  return Call<v1::ScoreBatchResponse>(&v1::Scorer::Stub::ScoreBatch, request);
}

}  // namespace rbserve
