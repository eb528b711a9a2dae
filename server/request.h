// Requests arrive as raw bytes, because gRPC would inflate and parse one whole before any limit
// could stop it.
#pragma once

#include "absl/status/status.h"
#include "grpcpp/support/byte_buffer.h"
#include "rbserve/v1/scorer.pb.h"

namespace rbserve {

// Inflates gzip or deflate, up to the limit on a request's size.
absl::Status ParseRequest(grpc::ByteBuffer bytes, google::protobuf::Message& request);

// Also counts the candidates before it allocates them.
absl::Status ParseRequest(grpc::ByteBuffer bytes, v1::ScoreBatchRequest& request);

}  // namespace rbserve
