#include "trainer/learn/training_record.h"

#include <algorithm>

#include "common/base/bytes.h"
#include "common/base/status.h"
#include "trainer/sets/fingerprint.h"

namespace rbserve {

absl::StatusOr<std::string> MakeTrainingRecord(const Dataset& data) {
  std::vector<uint64_t> record;
  for (const SetGroup& group : data.index().groups) {
    if (!group.pattern.empty()) record.push_back(FrameFingerprint(group.pattern));
  }
  for (const size_t row : data.AllRows()) {
    RB_ASSIGN_OR_RETURN(const Candidate stamps, data.Read(row));
    record.push_back(StampFingerprint(stamps));
  }
  std::ranges::sort(record);
  return std::string(AsBytes(record));
}

absl::StatusOr<size_t> CountRowsInRecord(const Dataset& data, std::string_view record) {
  const std::vector<uint64_t> known = FromBytes<uint64_t>(record);
  size_t count = 0;
  for (const size_t row : data.AllRows()) {
    RB_ASSIGN_OR_RETURN(const Candidate stamps, data.Read(row));
    const StarPattern& pattern = data.index().groups[data.index().rows[row].group].pattern;
    count += std::ranges::binary_search(known, StampFingerprint(stamps)) ||
             std::ranges::binary_search(known, FrameFingerprint(pattern));
  }
  return count;
}

}  // namespace rbserve
