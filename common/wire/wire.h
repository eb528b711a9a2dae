// What the server and the client agree on beyond the .proto.
#pragma once

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "common/image/candidate.h"
#include "rbserve/v1/scorer.pb.h"

namespace rbserve {

inline constexpr const char* kDefaultAddress = "127.0.0.1:50051";
inline constexpr int kMaxRequestBytes = 128 << 20;
inline constexpr int kMaxCandidates = 10'000;

// Both carry only `planes`.
v1::Candidate CandidateToWire(const Candidate& candidate, absl::Span<const Plane> planes);
absl::StatusOr<Candidate> CandidateFromWire(const v1::Candidate& wire,
                                            absl::Span<const Plane> planes);

// Its size once its cutouts are inflated, known without doing so.
size_t InflatedSize(const v1::Candidate& wire);

}  // namespace rbserve
