#include "rbserve_client.h"

#include <grpcpp/create_channel.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace rbserve_client {
namespace {

// Scoring changes nothing, so it is safe to repeat. waitForReady sits out a server's restart.
constexpr const char* kServiceConfig = R"({"methodConfig": [{
  "name": [{"service": "rbserve.v1.Scorer"}],
  "waitForReady": true,
  "retryPolicy": {"maxAttempts": 5, "initialBackoff": "0.1s", "maxBackoff": "2s",
                  "backoffMultiplier": 3,
                  "retryableStatusCodes": ["UNAVAILABLE", "RESOURCE_EXHAUSTED", "CANCELLED"]}}]})";

Candidate WithCutouts(int64_t id, Cutouts cutouts) {
  Candidate candidate;
  candidate.set_id(std::to_string(id));
  // The model may do without these two.
  if (!cutouts.science.empty()) candidate.mutable_science()->set_fits(std::move(cutouts.science));
  if (!cutouts.reference.empty()) {
    candidate.mutable_reference()->set_fits(std::move(cutouts.reference));
  }
  candidate.mutable_difference()->set_fits(std::move(cutouts.difference));
  return candidate;
}

}  // namespace

rbserve::v1::Stamp ArrayStamp(std::span<const float> pixels, int width, int height) {
  static_assert(std::endian::native == std::endian::little);
  rbserve::v1::Stamp stamp;
  stamp.mutable_pixels()->set_width(width);
  stamp.mutable_pixels()->set_height(height);
  stamp.mutable_pixels()->set_data(reinterpret_cast<const char*>(pixels.data()),
                                   pixels.size_bytes());
  return stamp;
}

Candidate ZtfCandidate(int64_t candid, double xpos, double ypos, Cutouts cutouts) {
  Candidate candidate = WithCutouts(candid, std::move(cutouts));
  // Away from the chip's edges, the source is in the middle.
  if (std::min(xpos, ypos) >= 32 && std::max(xpos, ypos) <= 3040) return candidate;
  // The source is at pixel 32 of 63, unless the cutout begins at the chip's own first pixel.
  candidate.mutable_position()->set_x(std::min(std::round(xpos), 32.0));
  candidate.mutable_position()->set_y(std::min(std::round(ypos), 32.0));
  return candidate;
}

Candidate RubinCandidate(int64_t dia_source_id, bool is_negative, Cutouts cutouts) {
  Candidate candidate = WithCutouts(dia_source_id, std::move(cutouts));
  candidate.set_difference_is_dip(is_negative);
  return candidate;
}

Client::Client(const std::string& address, std::string model, std::chrono::milliseconds deadline)
    : model_(std::move(model)), deadline_(deadline) {
  grpc::ChannelArguments arguments;
  arguments.SetServiceConfigJSON(kServiceConfig);
  // A request that does not fit this buffer is not retried.
  arguments.SetInt(GRPC_ARG_PER_RPC_RETRY_BUFFER_SIZE, 128 << 20);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2000);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  stub_ = rbserve::v1::Scorer::NewStub(
      grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments));
}

grpc::Status Client::Score(std::span<const Candidate> candidates,
                           rbserve::v1::ScoreBatchResponse& response) const {
  rbserve::v1::ScoreBatchRequest request;
  request.set_model(model_);
  request.mutable_candidates()->Assign(candidates.begin(), candidates.end());
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + deadline_);
  return stub_->ScoreBatch(&context, request, &response);
}

}  // namespace rbserve_client
