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
  const SetIndex& index = data.index();
  std::vector<bool> frame_is_known(index.groups.size());
  for (size_t i = 0; i < index.groups.size(); ++i) {
    frame_is_known[i] =
        std::ranges::binary_search(known, FrameFingerprint(index.groups[i].pattern));
  }
  size_t count = 0;
  for (const size_t row : data.AllRows()) {
    if (frame_is_known[index.rows[row].group]) {
      ++count;
      continue;
    }
    RB_ASSIGN_OR_RETURN(const Candidate stamps, data.Read(row));
    count += std::ranges::binary_search(known, StampFingerprint(stamps));
  }
  return count;
}

}  // namespace rbserve
