// Scores arrays and alerts with an rb-server. Copy it into your pipeline: it needs only gRPC and
// the code that protoc makes from scorer.proto.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "rbserve/v1/scorer.grpc.pb.h"

namespace rbserve_client {

using rbserve::v1::Candidate;

// Raw pixels with x fastest, as in a NumPy array of C order. NaN is a missing pixel.
rbserve::v1::Stamp ArrayStamp(std::span<const float> pixels, int width, int height);

// An alert's cutouts, as your Avro decoder gives them. A null one is empty.
struct Cutouts {
  std::string science;
  std::string reference;  // cutoutTemplate.
  std::string difference;
};

// From the fields of `candidate`. ZTF has flipped a negative difference, so isdiffpos is not
// needed.
Candidate ZtfCandidate(int64_t candid, double xpos, double ypos, Cutouts cutouts);
// From those of `diaSource`. The server finds the source by the cutouts' CRPIX1 and CRPIX2.
Candidate RubinCandidate(int64_t dia_source_id, bool is_negative, Cutouts cutouts);

// Make one and keep it. Threads may share it.
class Client {
 public:
  Client(const std::string& address, std::string model, std::chrono::milliseconds deadline);

  // Retries until the deadline. With OK there is a result for each candidate, in order, which has
  // either a prediction or an error. Send some hundreds at a time.
  grpc::Status Score(std::span<const Candidate> candidates,
                     rbserve::v1::ScoreBatchResponse& response) const;

 private:
  std::unique_ptr<rbserve::v1::Scorer::Stub> stub_;
  std::string model_;
  std::chrono::milliseconds deadline_;
};

}  // namespace rbserve_client
