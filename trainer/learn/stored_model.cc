#include "trainer/learn/stored_model.h"

#include <algorithm>

#include "common/base/checksum.h"
#include "common/base/status.h"
#include "common/kinds/kinds.h"
#include "common/model/network/network_model.h"
#include "common/registry/built_in.h"
#include "trainer/learn/learner.h"
#include "trainer/learn/training_record.h"

namespace rbserve {

absl::StatusOr<StoredModel> StoredModel::Find(const std::filesystem::path& registry,
                                              std::string_view model, Device device) {
  if (model == absl::StrCat(kBuiltInModel, "@built-in")) {
    RB_ASSIGN_OR_RETURN(StoredModel stored, Find({}, kBuiltInModel, device));
    stored.id.name.insert(0, "built-in-");  // The registry's may stand beside it.
    return stored;
  }
  const bool may_be_built_in = model.substr(0, model.find('@')) == kBuiltInModel;
  std::filesystem::path folder = registry;
  if (registry.empty() ||
      (may_be_built_in &&
       ReadModelIndex(registry / kBuiltInModel).value_or(ModelIndex()).versions.empty())) {
    RB_ASSIGN_OR_RETURN(folder, BuiltInRegistry());
  }
  RB_ASSIGN_OR_RETURN(const RegistryIndex index, ReadRegistryIndex(folder));
  const std::string name =
      model.empty() ? ReadDefaultModel(folder).value_or("") : std::string(model);
  RB_ASSIGN_OR_RETURN(const VersionId id, Resolve(index, name));
  return Load(folder, id, device);
}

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

absl::Status StoredModel::CheckTunable() const {
  if (manifest.kind() == kNetworkKind) return absl::OkStatus();
  return Invalid(id.Text(), " is of the kind ", manifest.kind(),
                 ", and only our own networks can be fine-tuned; rb-trainer calibrate sets any "
                 "model's threshold");
}

absl::Status StoredModel::CheckPlanes(const SetIndex& set) const {
  std::vector<Plane> needed = model->input().planes;
  std::erase_if(needed, [&](Plane plane) { return model->input().CanLack(plane); });
  return About(id.Text(), CheckSetHasPlanes(set, needed, "it"));
}

absl::StatusOr<InputSpec> StoredModel::InputFor(const SetIndex& set) const {
  RB_RETURN_IF_ERROR(CheckPlanes(set));
  InputSpec input = model->input();
  if (set.size < input.size) {
    return Invalid("the stamps are ", set.size, " pixels wide but ", id.Text(), " takes ",
                   input.size, "; build the set with --stamp-size ", input.size | 1);
  }
  std::erase_if(input.planes, [&](Plane one) { return std::ranges::count(set.planes, one) == 0; });
  return input;
}

std::map<std::string, std::string> StoredModel::AsOrigin() const {
  std::string checksums;
  for (const auto& [name, bytes] : files) checksums += manifest.sha256().at(name);
  return {{"from", id.Text()}, {"from_sha256", Sha256(checksums)}};
}

bool StoredModel::HasTrainingRecord() const {
  const auto& settings = manifest.provenance().settings();
  return settings.contains(kSimulatedSetting) ||
         (files.contains(kTrainingRecordFile) && !settings.contains(kPartialRecordSetting));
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
