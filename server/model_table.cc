#include "server/model_table.h"

#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/registry/manifest.h"

namespace rbserve {
namespace {

v1::ModelInfo Describe(const VersionId& id, const ModelIndex& model, const v1::Manifest& manifest) {
  v1::ModelInfo info;
  info.set_name(id.name);
  info.set_version(id.version);
  for (const auto& [label, version] : model.labels) {
    if (version == id.version) info.add_labels(label);
  }
  info.set_kind(manifest.kind());
  *info.mutable_planes() = manifest.input().planes();
  if (const absl::StatusOr<InputSpec> input = InputFromManifest(manifest.input()); input.ok()) {
    for (const Plane plane : input->planes) {
      if (input->CanLack(plane)) info.add_optional_planes(PlaneName(plane));
    }
  }
  info.set_size(manifest.input().size());
  info.set_threshold(manifest.threshold().value());
  return info;
}

}  // namespace

ModelTable::ModelTable(std::filesystem::path registry, RegistryIndex index, ModelDecoder decode)
    : registry_(std::move(registry)), index_(std::move(index)), decode_(std::move(decode)) {
  for (const auto& [name, model] : index_) {
    for (const int version : model.versions) {
      const VersionId id{name, version};
      Slot& slot = slots_[id];
      const absl::StatusOr<v1::Manifest> manifest = ReadManifest(id.Folder(registry_));
      if (manifest.ok()) slot.info = Describe(id, model, *manifest);
    }
  }
}

absl::StatusOr<std::unique_ptr<ModelTable>> ModelTable::Open(const std::filesystem::path& registry,
                                                             ModelDecoder decode) {
  RB_ASSIGN_OR_RETURN(RegistryIndex index, ReadRegistryIndex(registry));
  if (index.empty()) {
    return Invalid(registry.string(), ": there is no NAME/VERSION/", kManifestFile,
                   " in this folder; rb-trainer train publishes one");
  }
  std::unique_ptr<ModelTable> table(new ModelTable(registry, std::move(index), std::move(decode)));
  bool serves = false;
  for (const auto& [name, model] : table->index_) {
    serves |= table->Load({name, *model.versions.rbegin()}).ok();
    for (const auto& [label, version] : model.labels) {
      if (model.versions.contains(version)) {
        serves |= table->Load({name, version}).ok();
      } else {
        Say(absl::StrCat("cannot serve ", name, "@", label, ": the label points at no version"));
      }
    }
  }
  if (!serves) return Invalid(registry.string(), ": no model could be loaded");
  return table;
}

absl::StatusOr<std::shared_ptr<const ServedModel>> ModelTable::Load(const VersionId& id) {
  Slot& slot = slots_.at(id);
  const std::scoped_lock lock(slot.mutex);
  if (std::exchange(slot.tried, true)) return slot.served;
  absl::StatusOr<LoadedVersion> loaded = LoadVersion(id.Folder(registry_), decode_);
  if (loaded.ok()) {
    Say(absl::StrCat("loaded ", id.Text()));
    slot.served = std::make_shared<ServedModel>(id, loaded->manifest.threshold().value(),
                                                std::move(loaded->model));
  } else {
    // The cause names the server's own files, so it goes to the log and not to callers.
    Say(absl::StrCat("cannot serve ", id.Text(), ": ", loaded.status().message()));
    slot.served = absl::FailedPreconditionError(
        absl::StrCat(id.Text(), " could not be loaded; the server's log gives the cause"));
    slot.info.Clear();
  }
  return slot.served;
}

absl::StatusOr<std::shared_ptr<const ServedModel>> ModelTable::Find(std::string_view model) {
  RB_ASSIGN_OR_RETURN(const VersionId id, Resolve(index_, model));
  return Load(id);
}

v1::ListModelsResponse ModelTable::List() {
  v1::ListModelsResponse response;
  for (auto& [id, slot] : slots_) {
    const std::scoped_lock lock(slot.mutex);
    if (slot.info.version() != 0) *response.add_models() = slot.info;
  }
  return response;
}

}  // namespace rbserve
