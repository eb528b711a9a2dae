#include "trainer/learn/stored_model.h"

#include "common/base/checksum.h"
#include "common/base/status.h"
#include "common/model/kinds.h"
#include "trainer/learn/learner.h"
#include "trainer/learn/training_record.h"

namespace rbserve {

absl::StatusOr<StoredModel> StoredModel::Load(const std::filesystem::path& registry,
                                              const VersionId& id, Device device) {
  ModelFiles files;
  const auto keep_files = [&](std::string_view kind, const InputSpec& input,
                              const ModelFiles& read) {
    files = read;
    return DecoderOn(device)(kind, input, read);
  };
  RB_ASSIGN_OR_RETURN(LoadedVersion loaded, LoadVersion(id.Folder(registry), keep_files));
  return StoredModel{std::move(loaded), id, std::move(files)};
}

absl::Status StoredModel::CheckPlanes(const SetIndex& set) const {
  return About(id.Text(), CheckSetHasPlanes(set, model->input().planes, "it"));
}

bool StoredModel::HasTrainingRecord() const {
  return files.contains(kTrainingRecordFile) &&
         !manifest.provenance().settings().contains(kPartialRecordSetting);
}

absl::StatusOr<std::vector<bool>> StoredModel::SeenRows(const Dataset& data) const {
  std::vector<bool> seen(data.index().rows.size());
  if (files.contains(kTrainingRecordFile)) {
    RB_ASSIGN_OR_RETURN(seen, RowsInRecord(data, files.at(kTrainingRecordFile)));
  }
  if (HasTrainingRecord()) return seen;
  for (const auto& set : data.sets()) {
    RB_ASSIGN_OR_RETURN(const std::string checksum, Sha256OfFile(set->path()));
    if (!NamesSet(manifest, checksum)) continue;
    for (const uint32_t row : data.AllRows()) seen[row] = seen[row] || data.SetOf(row) == set.get();
  }
  return seen;
}

}  // namespace rbserve
