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

std::string MergeTrainingRecords(std::string_view first, std::string_view second) {
  std::vector<uint64_t> merged;
  std::ranges::set_union(FromBytes<uint64_t>(first), FromBytes<uint64_t>(second),
                         std::back_inserter(merged));
  return std::string(AsBytes(merged));
}

bool FrameInRecord(const StarPattern& frame, const std::vector<uint64_t>& record) {
  return std::ranges::binary_search(record, FrameFingerprint(frame));
}

absl::StatusOr<std::vector<bool>> RowsInRecord(const Dataset& data, std::string_view record) {
  const std::vector<uint64_t> known = FromBytes<uint64_t>(record);
  const SetIndex& index = data.index();
  std::vector<bool> frame_is_known(index.groups.size());
  for (size_t i = 0; i < index.groups.size(); ++i) {
    frame_is_known[i] = FrameInRecord(index.groups[i].pattern, known);
  }
  std::vector<bool> seen(index.rows.size(), true);
  for (const size_t row : data.AllRows()) {
    if (frame_is_known[index.rows[row].group]) continue;
    RB_ASSIGN_OR_RETURN(const Candidate stamps, data.Read(row));
    seen[row] = std::ranges::binary_search(known, StampFingerprint(stamps));
  }
  return seen;
}

bool NamesSet(const v1::Manifest& manifest, std::string_view checksum) {
  return std::ranges::any_of(manifest.provenance().sets(),
                             [&](const auto& set) { return set.sha256() == checksum; });
}

}  // namespace rbserve
