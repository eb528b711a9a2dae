// From one record of ZTF's or Rubin's to a candidate, with its position and its sign.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "common/formats/avro_decoder.h"
#include "common/image/candidate.h"

namespace rbserve {

struct Alert {
  std::string id;  // Empty if it has none.
  absl::StatusOr<Candidate> candidate;
  // Whether each cutout was read to its very end. Near damage, only such an alert is believed.
  bool is_whole = false;
};

absl::Status CheckIsAlertSchema(const AvroSchema& schema);

// Fails only where the record cannot be decoded, and so the next one cannot be found.
absl::StatusOr<Alert> DecodeAlert(AvroDecoder& in, const AvroSchema& schema);

}  // namespace rbserve
