// A real rb-server with all its ports, and a stub that makes no retries.
#pragma once

#include <memory>
#include <string>

#include "common/image/image.h"
#include "grpcpp/grpcpp.h"
#include "rbserve/v1/scorer.grpc.pb.h"
#include "tests/support/programs.h"
#include "tests/support/waiting.h"

namespace rbserve {

v1::Candidate Wire(const Image& difference);
v1::Candidate Star();
v1::ScoreBatchRequest Stars(int count, const std::string& model = "");

class ServerTest : public ProgramTest {
 protected:
  void Connect(const std::string& options = "--registry registry");

  absl::StatusOr<v1::ScoreResponse> Score(const v1::Candidate& candidate,
                                          const std::string& model = "");
  absl::StatusOr<v1::ScoreBatchResponse> ScoreBatch(
      const v1::ScoreBatchRequest& request,
      grpc_compression_algorithm compression = GRPC_COMPRESS_NONE, double seconds = 600);
  grpc::Channel& channel() const { return *channel_; }

  // Such as "SERVING".
  std::string Health(const std::string& address, const std::string& service = "") const;
  const std::string& health_address() const { return health_address_; }

  const std::string& metrics_address() const { return metrics_address_; }
  std::string Metrics() const;
  // The sum of the series whose lines start so.
  double Metric(const std::string& start) const;

  // A command that publishes a forest in a moment, from the 60 stamps of a fixture.
  static std::string TrainTiny(int seed, const std::string& options = "");

 private:
  std::shared_ptr<grpc::Channel> channel_;
  std::string health_address_;
  std::string metrics_address_;
};

}  // namespace rbserve
