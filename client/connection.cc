#include "client/connection.h"

#include <thread>

#include "absl/log/initialize.h"
#include "absl/random/random.h"
#include "absl/strings/match.h"
#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/base/status.h"
#include "common/wire/tls.h"
#include "common/wire/wire.h"
#include "grpcpp/grpcpp.h"
#include "rbserve/v1/scorer.grpc.pb.h"

namespace rbserve {
namespace {

constexpr double kStartingSeconds = 5;

// Ever longer pauses, each drawn at random so that many clients do not come back together.
class Backoff {
 public:
  explicit Backoff(double seconds) : end_(Clock::now() + Seconds(seconds)) {}

  // False, at once, if there is no time for another try.
  bool Pause() {
    const Clock::duration pause = Seconds(absl::Uniform(absl::BitGen(), longest_ / 2, longest_));
    longest_ = std::min(2 * longest_, 2.0);
    if (Clock::now() + pause >= end_) return false;
    std::this_thread::sleep_for(pause);
    return true;
  }

 private:
  Clock::time_point end_;
  double longest_ = 0.05;
};

// Scoring changes nothing, so a repeat is safe. gRPC gives CANCELLED for a call that reaches a
// server just as it stops.
bool MayPass(grpc::StatusCode code) {
  return code == grpc::UNAVAILABLE || code == grpc::RESOURCE_EXHAUSTED || code == grpc::CANCELLED;
}

bool UsesTls(const ConnectionOptions& options) {
  return options.tls || !(options.tls_ca + options.tls_cert + options.tls_name).empty();
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> MakeCredentials(
    const ConnectionOptions& options) {
  if (!UsesTls(options)) return grpc::InsecureChannelCredentials();
  grpc::SslCredentialsOptions files;
  if (!options.tls_ca.empty()) {
    RB_RETURN_IF_ERROR(CheckAuthorityFile(options.tls_ca));
    RB_ASSIGN_OR_RETURN(files.pem_root_certs, ReadFile(options.tls_ca));
  }
  if (!options.tls_cert.empty()) {
    RB_RETURN_IF_ERROR(CheckIdentityFiles(options.tls_cert, options.tls_key));
    RB_ASSIGN_OR_RETURN(files.pem_cert_chain, ReadFile(options.tls_cert));
    RB_ASSIGN_OR_RETURN(files.pem_private_key, ReadFile(options.tls_key));
  }
  return grpc::SslCredentials(files);
}

// What to try where something listens but the connection fails. gRPC's own words do not say.
std::string Hint(const ConnectionOptions& options, std::string_view failure) {
  const auto says = [&](std::string_view words) { return absl::StrContains(failure, words); };
  if (says("certificate verify failed")) return "; --tls-ca names the authority to trust";
  if (says("is not in peer certificate")) return "; --tls-name gives the name to expect";
  if (!says("Socket closed") && !says("reset by peer") && !says("andshake")) return "";
  if (!UsesTls(options)) return "; if it uses TLS, give --tls or --tls-ca";
  return "; it may have no TLS, or want another client certificate (--tls-cert)";
}

}  // namespace

absl::StatusOr<Connection> Connection::Open(const ConnectionOptions& options) {
  [[maybe_unused]] static const bool kLogging = (absl::InitializeLog(), true);
  RB_ASSIGN_OR_RETURN(const auto credentials, MakeCredentials(options));
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxRequestBytes);
  // An http_proxy that is meant for the web would be sent the pixels, even those for localhost.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 1000);
  // Finds a server whose machine has died in time to try another.
  for (const char* wait :
       {GRPC_ARG_KEEPALIVE_TIME_MS, GRPC_ARG_KEEPALIVE_TIMEOUT_MS, "grpc.http2.ping_timeout_ms"}) {
    arguments.SetInt(wait, 10'000);
  }
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetLoadBalancingPolicyName("round_robin");
  if (!options.tls_name.empty()) arguments.SetSslTargetNameOverride(options.tls_name);

  Connection connection;
  connection.address_ = options.server;
  connection.timeout_seconds_ = options.timeout;
  connection.channel_ = grpc::CreateCustomChannel(options.server, credentials, arguments);
  const double wait = std::min(options.timeout, kStartingSeconds);
  if (connection.channel_->WaitForConnected(DeadlineIn(wait))) return connection;
  // Only a call learns the cause.
  const absl::Status why =
      connection
          .Call<v1::ListModelsResponse>(&v1::Scorer::Stub::ListModels, v1::ListModelsRequest(),
                                        std::max(options.timeout - wait, 0.2), /*retry=*/false)
          .status();
  if (why.ok()) return connection;
  return absl::Status(why.code(), absl::StrCat(why.message(), Hint(options, why.message())));
}

template <typename Response, typename Method, typename Request>
absl::StatusOr<Response> Connection::Call(Method method, const Request& request, double seconds,
                                          bool retry) const {
  const auto deadline = DeadlineIn(seconds);
  Backoff backoff(retry ? seconds : 0);
  v1::Scorer::Stub stub(channel_);
  grpc::Status status;
  do {
    grpc::ClientContext context;
    context.set_deadline(deadline);
    Response response;
    status = (stub.*method)(&context, request, &response);
    if (status.ok()) return response;
  } while (MayPass(status.error_code()) && backoff.Pause());

  std::string message = absl::StrCat(address_, ": ", status.error_message());
  if (status.error_code() == grpc::DEADLINE_EXCEEDED) {
    message =
        absl::StrCat(address_, ": no answer within the --timeout of ", timeout_seconds_, " s");
  } else if (status.error_code() == grpc::UNAVAILABLE &&
             channel_->GetState(false) != GRPC_CHANNEL_READY) {
    message = absl::StrCat("no server answers at ", address_, " (", status.error_message(), ")");
  } else if (status.error_code() == grpc::UNIMPLEMENTED) {
    message = absl::StrCat(address_, " does not score; it may be a --health-listen port");
  }
  return absl::Status(static_cast<absl::StatusCode>(status.error_code()), message);
}

absl::StatusOr<v1::ListModelsResponse> Connection::ListModels() const {
  return Call<v1::ListModelsResponse>(&v1::Scorer::Stub::ListModels, v1::ListModelsRequest(),
                                      timeout_seconds_);
}

absl::StatusOr<v1::ScoreBatchResponse> Connection::ScoreBatch(
    const v1::ScoreBatchRequest& request) const {
  return Call<v1::ScoreBatchResponse>(&v1::Scorer::Stub::ScoreBatch, request, timeout_seconds_);
}

absl::StatusOr<v1::ModelInfo> Connection::Describe(const std::string& model) const {
  v1::ScoreBatchRequest request;
  request.set_model(model);
  RB_ASSIGN_OR_RETURN(const v1::ScoreBatchResponse answer, ScoreBatch(request));
  // The listing may come from a replica that is a poll behind.
  Backoff backoff(timeout_seconds_);
  do {
    RB_ASSIGN_OR_RETURN(const v1::ListModelsResponse listing, ListModels());
    for (const v1::ModelInfo& info : listing.models()) {
      if (info.name() == answer.model() && info.version() == answer.version()) return info;
    }
  } while (backoff.Pause());
  return absl::NotFoundError(
      absl::StrCat(address_, " does not list ", answer.model(), "@", answer.version()));
}

}  // namespace rbserve
