// Requests arrive as raw bytes, because gRPC would inflate and parse one whole before any limit
// could stop it.
#pragma once

#include "absl/status/statusor.h"
#include "grpcpp/support/byte_buffer.h"
#include "rbserve/v1/scorer.pb.h"

namespace rbserve {

// Its length once gzip or deflate is undone, which takes no memory. Refuses one past the limit.
absl::StatusOr<size_t> InflatedLength(grpc::ByteBuffer bytes);

// Each is for bytes that have passed InflatedLength.

// A ScoreRequest, as a batch of one.
absl::StatusOr<v1::ScoreBatchRequest> ParseSingle(grpc::ByteBuffer bytes);
// Counts the candidates before it allocates them.
absl::StatusOr<v1::ScoreBatchRequest> ParseBatch(grpc::ByteBuffer bytes);

}  // namespace rbserve
