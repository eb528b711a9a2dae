#include "server/ports.h"

#include "common/base/status.h"
#include "common/wire/tls.h"
#include "common/wire/wire.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/grpcpp.h"

namespace rbserve {
namespace {

constexpr int kCertificateRefreshSeconds = 2;
// How much a caller may send before we ask for it. More makes each refusal dearer, and less slows
// Score calls from far away.
constexpr int kUnreadBytes = 64 << 10;
constexpr int kCallsPerConnection = 1024;

absl::StatusOr<std::unique_ptr<grpc::Server>> Start(
    grpc::ServerBuilder& builder, ListenAddress& address,
    const std::shared_ptr<grpc::ServerCredentials>& credentials) {
  int port = 0;
  builder.AddListeningPort(address.Text(), credentials, &port);
  // Otherwise a second server would share the port in silence.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // Inflating is left to us, within a limit.
  builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
  // Finds a caller whose machine has died, and lets callers do the same for us.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5'000);
  grpc::EnableDefaultHealthCheckService(true);
  std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (!server) return address.CannotListen();
  address.port = port;
  return server;
}

}  // namespace

absl::Status CheckTlsFiles(const PortOptions& options) {
  if (options.tls_cert.empty()) return absl::OkStatus();
  RB_RETURN_IF_ERROR(CheckIdentityFiles(options.tls_cert, options.tls_key));
  return options.tls_client_ca.empty() ? absl::OkStatus()
                                       : CheckAuthorityFile(options.tls_client_ca);
}

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> MakeCredentials(
    const PortOptions& options) {
  namespace tls = grpc::experimental;
  if (options.tls_cert.empty()) return grpc::InsecureServerCredentials();
  RB_RETURN_IF_ERROR(CheckTlsFiles(options));
  const auto files = std::make_shared<tls::FileWatcherCertificateProvider>(
      options.tls_key, options.tls_cert, options.tls_client_ca, kCertificateRefreshSeconds);
  RB_ASSIGN_OR_RETURN(auto settings, tls::TlsServerCredentialsOptions::Create(files));
  if (!options.tls_client_ca.empty()) {
    settings.set_root_certificate_provider(files);
    settings.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  }
  return tls::TlsServerCredentials(settings);
}

absl::StatusOr<std::unique_ptr<grpc::Server>> StartMainPort(
    ListenAddress& address, const PortOptions& options,
    const std::shared_ptr<grpc::ServerCredentials>& credentials, size_t buffer_bytes,
    ScoringService& scoring, ListingService& listing) {
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  // The grace is left endless: a call outlives its connection's age.
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_MS,
                             static_cast<int>(1000 * options.max_connection_age));
  // gRPC's own tuning would invite megabytes of each call that we are about to refuse.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, kUnreadBytes);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_FRAME_SIZE, 1 << 20);
  // Calls can come faster than gRPC can even refuse them. Past this they wait with their caller.
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, kCallsPerConnection);
  // Otherwise it fails some calls of a client that keeps to that number.
  builder.AddChannelArgument("grpc.http.overload_protection", 0);
  grpc::ResourceQuota buffers;
  builder.SetResourceQuota(buffers.Resize(buffer_bytes));
  builder.RegisterService(&listing);
  builder.RegisterCallbackGenericService(&scoring);
  return Start(builder, address, credentials);
}

absl::StatusOr<std::unique_ptr<grpc::Server>> StartHealthPort(ListenAddress& address) {
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  builder.SetMaxReceiveMessageSize(kUnreadBytes);
  return Start(builder, address, grpc::InsecureServerCredentials());
}

void Health::Add(grpc::Server& server) {
  const std::scoped_lock lock(mutex_);
  services_.push_back(server.GetHealthCheckService());
  Publish();
}

void Health::Open(grpc::Server& server) {
  {
    const std::scoped_lock lock(mutex_);
    open_ = true;
  }
  Add(server);
}

void Health::SetReady(bool ready) {
  const std::scoped_lock lock(mutex_);
  ready_ = ready;
  Publish();
}

void Health::Stop() {
  const std::scoped_lock lock(mutex_);
  open_ = false;
  Publish();
  services_.clear();
}

void Health::Publish() {
  for (grpc::HealthCheckServiceInterface* service : services_) {
    for (const char* name : {"", v1::Scorer::service_full_name()}) {
      service->SetServingStatus(name, ready_ && open_);
    }
    service->SetServingStatus("live", true);
  }
}

}  // namespace rbserve
