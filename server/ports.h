// The server's two gRPC ports. Starting one fills in a port of 0.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "grpcpp/server.h"
#include "server/listen_address.h"
#include "server/scorer_service.h"

namespace rbserve {

struct PortOptions {
  std::string tls_cert;  // With none, there is no TLS.
  std::string tls_key;
  std::string tls_client_ca;
  double max_connection_age = 300;
};

absl::Status CheckTlsFiles(const PortOptions& options);

// The files are read again every few seconds, so that a renewed certificate needs no restart.
absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> MakeCredentials(
    const PortOptions& options);

// Past `buffer_bytes` of unparsed requests, whole or not, gRPC cancels some.
absl::StatusOr<std::unique_ptr<grpc::Server>> StartMainPort(
    ListenAddress& address, const PortOptions& options,
    const std::shared_ptr<grpc::ServerCredentials>& credentials, size_t buffer_bytes,
    ScoringService& scoring, ListingService& listing);

// Health alone, with no TLS.
absl::StatusOr<std::unique_ptr<grpc::Server>> StartHealthPort(ListenAddress& address);

// Gives every port's health service the same answers. Safe to call from many threads.
class Health {
 public:
  // A server must last until Stop.
  void Add(grpc::Server& server);
  // Adds the main port. Nothing is ready before that.
  void Open(grpc::Server& server);
  void SetReady(bool ready);
  // It is never ready again, but stays live.
  void Stop();

 private:
  void Publish();

  std::mutex mutex_;
  std::vector<grpc::HealthCheckServiceInterface*> services_;
  bool ready_ = false;
  bool open_ = false;
};

}  // namespace rbserve
