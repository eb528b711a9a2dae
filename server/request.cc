#include "server/request.h"

#include <optional>

#include "common/base/status.h"
#include "common/wire/wire.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/gzip_stream.h"
#include "google/protobuf/wire_format_lite.h"
#include "grpcpp/support/proto_buffer_reader.h"

namespace rbserve {
namespace {

namespace io = google::protobuf::io;

// The first byte of gzip's header or of zlib's. As a tag the one is invalid and the other is
// field 15, which no request may therefore have.
bool IsCompressed(grpc::ByteBuffer& bytes) {
  grpc::ProtoBufferReader reader(&bytes);
  uint8_t first = 0;
  io::CodedInputStream(&reader).ReadRaw(&first, 1);
  return first == 0x1f || first == 0x78;
}

// One pass over a request's bytes, inflated as they are read.
class Reading {
 public:
  explicit Reading(grpc::ByteBuffer& bytes) : raw_(&bytes) {
    if (IsCompressed(bytes)) inflated_.emplace(&raw_);
  }

  io::ZeroCopyInputStream* stream() {
    if (inflated_) return &*inflated_;
    return &raw_;
  }
  bool damaged() const { return inflated_ && inflated_->ZlibErrorCode() < 0; }

 private:
  grpc::ProtoBufferReader raw_;
  std::optional<io::GzipInputStream> inflated_;
};

// An empty candidate is two bytes on the wire and some forty times that once parsed.
absl::Status CheckCandidateCount(grpc::ByteBuffer& bytes) {
  using google::protobuf::internal::WireFormatLite;
  Reading reading(bytes);
  io::CodedInputStream in(reading.stream());
  int count = 0;
  for (uint32_t tag = in.ReadTag(); tag != 0 && WireFormatLite::SkipField(&in, tag);
       tag = in.ReadTag()) {
    count +=
        WireFormatLite::GetTagFieldNumber(tag) == v1::ScoreBatchRequest::kCandidatesFieldNumber;
  }
  if (count <= kMaxCandidates) return absl::OkStatus();
  return Invalid("the request has ", count, " candidates but the limit is ", kMaxCandidates);
}

absl::Status CheckCutouts(const v1::ScoreBatchRequest& request) {
  size_t size = 0;
  for (const v1::Candidate& candidate : request.candidates()) size += InflatedSize(candidate);
  if (size <= kMaxRequestBytes) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat("with its cutouts inflated the request has ",
                                                   size, " bytes but the limit is ",
                                                   kMaxRequestBytes));
}

absl::Status Parse(grpc::ByteBuffer& bytes, google::protobuf::Message& request) {
  Reading reading(bytes);
  if (request.ParseFromZeroCopyStream(reading.stream()) && !reading.damaged()) {
    return absl::OkStatus();
  }
  return Invalid("the request is not a valid ", request.GetTypeName());
}

}  // namespace

absl::StatusOr<size_t> InflatedLength(grpc::ByteBuffer bytes) {
  if (!bytes.Valid()) return Invalid("the call has no request");
  if (!IsCompressed(bytes)) return bytes.Length();
  Reading reading(bytes);
  if (!reading.stream()->Skip(kMaxRequestBytes + 1)) return reading.stream()->ByteCount();
  return absl::ResourceExhaustedError(absl::StrCat("the request's ", bytes.Length(),
                                                   " bytes inflate to more than the limit of ",
                                                   kMaxRequestBytes));
}

absl::StatusOr<v1::ScoreBatchRequest> ParseSingle(grpc::ByteBuffer bytes) {
  v1::ScoreRequest single;
  RB_RETURN_IF_ERROR(Parse(bytes, single));
  v1::ScoreBatchRequest request;
  request.mutable_model()->swap(*single.mutable_model());
  request.add_candidates()->Swap(single.mutable_candidate());
  request.set_with_uncertainty(single.with_uncertainty());
  request.set_synthetic(single.synthetic());
  return request;
}

absl::StatusOr<v1::ScoreBatchRequest> ParseBatch(grpc::ByteBuffer bytes) {
  RB_RETURN_IF_ERROR(CheckCandidateCount(bytes));
  v1::ScoreBatchRequest request;
  RB_RETURN_IF_ERROR(Parse(bytes, request));
  RB_RETURN_IF_ERROR(CheckCutouts(request));
  return request;
}

}  // namespace rbserve
