#include "client/connection.h"

#include <algorithm>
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
bool MayPass(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsResourceExhausted(status) ||
         absl::IsCancelled(status) || absl::IsDeadlineExceeded(status);
}

absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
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
  connection.replicas_ = std::make_shared<Replicas>(
      options.server, [=](const std::string& target, const std::string& authority) {
        grpc::ChannelArguments own = arguments;
        if (!authority.empty() && options.tls_name.empty()) {
          own.SetString(GRPC_ARG_DEFAULT_AUTHORITY, authority);
        }
        return grpc::CreateCustomChannel(target, credentials, own);
      });
  const double wait = std::min(options.timeout, kStartingSeconds);
  for (const auto start = Clock::now(); SecondsSince(start) < wait;) {
    const std::shared_ptr<Replica> first = connection.replicas_->InOrder()[0];
    if (first->channel->WaitForConnected(DeadlineIn(0.01))) return connection;
  }
  // Only a call learns the cause.
  const absl::Status why =
      connection.ListModels(std::max(options.timeout - wait, 0.2), /*retry=*/false).status();
  if (why.ok()) return connection;
  return absl::Status(why.code(), absl::StrCat(why.message(), Hint(options, why.message())));
}

std::vector<std::shared_ptr<grpc::Channel>> Connection::Channels() const {
  std::vector<std::shared_ptr<grpc::Channel>> channels;
  for (const auto& replica : replicas_->InOrder()) {
    if (channels.empty() || replica->IsConnected()) channels.push_back(replica->channel);
  }
  return channels;
}

absl::Status Connection::Call(Attempt attempt, double seconds, bool retry) const {
  const auto start = Clock::now();
  Backoff backoff(retry ? seconds : 0);
  while (true) {
    const Replicas::List replicas = replicas_->InOrder();
    absl::Status passing;  // The first error that another try may mend.
    absl::Status lasting;  // And the first that it will not.
    bool reached = false;
    bool worth_waiting = false;
    for (auto at = replicas.begin(); at != replicas.end(); ++at) {
      Replica& replica = **at;
      // A frozen server must leave time for the others.
      const bool has_other =
          std::any_of(at + 1, replicas.end(), std::mem_fn(&Replica::IsConnected));
      grpc::ClientContext context;
      context.set_deadline(DeadlineIn((seconds - SecondsSince(start)) / (has_other ? 2 : 1)));
      const absl::Status status = attempt(replica, context);
      if (status.ok()) {
        replica.has_answered = true;
        *unreachable_ = false;
        return status;
      }
      if (!absl::IsResourceExhausted(status)) replica.Avoid();
      (MayPass(status) ? passing : lasting).Update(Explain(status, replica));
      reached |= MayPass(status) && replica.IsConnected();
      worth_waiting |= MayPass(status) && (replica.has_answered || replica.IsConnected());
    }
    if (!lasting.ok() && !worth_waiting) return lasting;
    if ((reached || !*unreachable_) && backoff.Pause()) continue;
    if (!reached) *unreachable_ = true;
    return passing;
  }
}

absl::Status Connection::Explain(const absl::Status& failure, const Replica& replica) const {
  std::string message = absl::StrCat(address_, ": ", failure.message());
  if (absl::IsDeadlineExceeded(failure)) {
    message =
        absl::StrCat(address_, ": no answer within the --timeout of ", timeout_seconds_, " s");
  } else if (absl::IsUnavailable(failure) && !replica.IsConnected()) {
    message = absl::StrCat("no server answers at ", address_, " (", failure.message(), ")");
  } else if (absl::IsUnimplemented(failure)) {
    message = absl::StrCat(address_, " does not score; it may be a --health-listen port");
  }
  return {failure.code(), message};
}

absl::StatusOr<v1::ListModelsResponse> Connection::ListModels(double seconds, bool retry) const {
  v1::ListModelsResponse listing;
  const auto attempt = [&](Replica& replica, grpc::ClientContext& context) {
    return FromGrpc(v1::Scorer::Stub(replica.channel).ListModels(&context, {}, &listing));
  };
  RB_RETURN_IF_ERROR(Call(attempt, seconds, retry));
  return listing;
}

absl::StatusOr<v1::ScoreBatchResponse> Connection::ScoreBatch(
    const v1::ScoreBatchRequest& request, const std::string& fingerprint) const {
  v1::ScoreBatchResponse response;
  const auto attempt = [&](Replica& replica, grpc::ClientContext& context) -> absl::Status {
    RB_RETURN_IF_ERROR(
        FromGrpc(v1::Scorer::Stub(replica.channel).ScoreBatch(&context, request, &response)));
    if (response.results_size() != request.candidates_size()) {
      return absl::InternalError("the server did not answer for every candidate");
    }
    if (fingerprint.empty() || response.fingerprint() == fingerprint) return absl::OkStatus();
    return absl::AbortedError(
        request.model() +
        " is now another model than the one that began this run; the "
        "server's registry was replaced, or its replicas have different ones");
  };
  RB_RETURN_IF_ERROR(Call(attempt, timeout_seconds_));
  return response;
}

absl::StatusOr<Connection::Version> Connection::Describe(const std::string& model) const {
  v1::ScoreBatchRequest request;
  request.set_model(model);
  Version version;
  // Both from one server, since another may not have that version.
  const auto attempt = [&](Replica& replica, grpc::ClientContext& context) -> absl::Status {
    v1::Scorer::Stub stub(replica.channel);
    v1::ScoreBatchResponse answer;
    RB_RETURN_IF_ERROR(FromGrpc(stub.ScoreBatch(&context, request, &answer)));
    grpc::ClientContext second;
    second.set_deadline(context.deadline());
    v1::ListModelsResponse listing;
    RB_RETURN_IF_ERROR(FromGrpc(stub.ListModels(&second, {}, &listing)));
    for (const v1::ModelInfo& info : listing.models()) {
      if (info.name() != answer.model() || info.version() != answer.version()) continue;
      version = {info, answer.fingerprint()};
      return absl::OkStatus();
    }
    // Behind a proxy, the listing may still come from a server that is a poll behind.
    return absl::UnavailableError(
        absl::StrCat("it does not list ", answer.model(), "@", answer.version()));
  };
  RB_RETURN_IF_ERROR(Call(attempt, timeout_seconds_));
  return version;
}

}  // namespace rbserve
