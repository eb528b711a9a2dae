#include "common/registry/publish.h"

#include <algorithm>
#include <ranges>

#include "common/base/checksum.h"
#include "common/base/file_lock.h"
#include "common/base/files.h"
#include "common/base/staging.h"
#include "common/base/status.h"
#include "common/registry/manifest.h"
#include "common/registry/probes.h"

namespace rbserve {
namespace {

absl::Status Complete(Draft& draft, const ModelDecoder& decode) {
  v1::Manifest& manifest = draft.manifest;
  RB_ASSIGN_OR_RETURN(const InputSpec input, InputFromManifest(manifest.input()));
  RB_ASSIGN_OR_RETURN(const std::unique_ptr<Model> model,
                      decode(manifest.kind(), input, draft.files));
  draft.files[kProbesFile] = MakeProbes(input);
  RB_ASSIGN_OR_RETURN(const std::vector<float> scores,
                      ScoreProbes(*model, draft.files[kProbesFile]));
  manifest.mutable_probes()->mutable_scores()->Assign(scores.begin(), scores.end());
  manifest.set_format_version(kManifestFormatVersion);
  for (const auto& [name, bytes] : draft.files) (*manifest.mutable_sha256())[name] = Sha256(bytes);
  RB_ASSIGN_OR_RETURN(draft.files[kManifestFile], EncodeManifest(manifest));
  return absl::OkStatus();
}

// Runs `change` while no other process changes this model.
template <typename Change>
auto Locked(const fs::path& model_folder, Change change) -> decltype(change()) {
  RB_ASSIGN_OR_RETURN(const FileLock lock,
                      FileLock::Take(model_folder / ".lock", FileLock::IfHeld::kWait));
  return change();
}

// Numbers the staged version, moves it into place and settles `stable`. Needs the lock.
absl::StatusOr<Published> Install(const fs::path& registry, const std::string& name,
                                  Staging& staging, const PublishOptions& options) {
  RB_ASSIGN_OR_RETURN(const ModelIndex model, ReadModelIndex(registry / name));
  const int newest = model.versions.empty() ? 0 : *model.versions.rbegin();
  // A lone version serves with no label, and would stop once it has company.
  if (model.Stable() > 0 && !model.labels.contains(kStableLabel)) {
    RB_RETURN_IF_ERROR(WriteLabel(registry, {name, newest}, kStableLabel, SetBy::kPerson));
  }

  // The counter outlives a deleted version, so that no number is used twice.
  const fs::path counter = registry / name / "last_version";
  const VersionId id{name, std::max(newest, ReadVersionNumber(counter)) + 1};
  RB_RETURN_IF_ERROR(WriteFile(counter, absl::StrCat(id.version, "\n"), /*overwrite=*/true));
  RB_RETURN_IF_ERROR(staging.Commit(id.Folder(registry), /*overwrite=*/false));
  if (!options.promote && newest > 0) return Published{id, model.Stable()};
  RB_RETURN_IF_ERROR(About(id.Text() + " is published, but could not be labelled",
                           WriteLabel(registry, id, kStableLabel, options.by)));
  return Published{id, id.version};
}

// Calls that name no model get a registry's only one, and must go on getting it beside a second.
absl::Status KeepDefaultModel(const fs::path& registry, const std::string& name) {
  std::map<std::string, absl::Status> unreadable;
  RB_ASSIGN_OR_RETURN(const RegistryIndex index, ReadRegistryIndex(registry, &unreadable));
  if (!unreadable.empty()) return absl::OkStatus();
  if (index.empty()) return SetDefaultModel(registry, name);
  if (index.size() > 1 || !absl::IsNotFound(ReadDefaultModel(registry).status())) {
    return absl::OkStatus();
  }
  return SetDefaultModel(registry, index.begin()->first);
}

absl::StatusOr<ModelIndex> ReadModelWith(const fs::path& registry, const VersionId& id) {
  RB_ASSIGN_OR_RETURN(ModelIndex model, ReadModelIndex(registry / id.name));
  if (!model.versions.contains(id.version)) return absl::AbortedError(id.Text() + " is gone");
  return model;
}

}  // namespace

absl::StatusOr<Published> Publish(const fs::path& registry, const std::string& name, Draft draft,
                                  const ModelDecoder& decode, const PublishOptions& options) {
  RB_RETURN_IF_ERROR(CheckModelName(name));
  RB_RETURN_IF_ERROR(Complete(draft, decode));
  Staging staging(registry / name);
  RB_RETURN_IF_ERROR(staging.status());
  RB_RETURN_IF_ERROR(MakeFolders(staging.path()));
  for (const auto& [file, bytes] : draft.files) {
    RB_RETURN_IF_ERROR(WriteFile(staging.path() / file, bytes, /*overwrite=*/false));
  }
  if (options.may_be_default) RB_RETURN_IF_ERROR(KeepDefaultModel(registry, name));
  return Locked(registry / name, [&] { return Install(registry, name, staging, options); });
}

absl::Status SetLabel(const fs::path& registry, const VersionId& id, const std::string& label,
                      SetBy by) {
  RB_RETURN_IF_ERROR(CheckLabelName(label));
  return Locked(registry / id.name, [&]() -> absl::Status {
    RB_RETURN_IF_ERROR(ReadModelWith(registry, id).status());
    return WriteLabel(registry, id, label, by);
  });
}

absl::Status PromoteAsWatch(const fs::path& registry, const VersionId& id, int from) {
  return Locked(registry / id.name, [&]() -> absl::Status {
    RB_ASSIGN_OR_RETURN(const ModelIndex model, ReadModelWith(registry, id));
    if (model.Stable() != from) {
      return absl::AbortedError(absl::StrCat("stable is no longer version ", from));
    }
    if (ReadSetBy(registry, {id.name, from}, kStableLabel) == SetBy::kPerson) {
      return absl::AbortedError(absl::StrCat("a person put stable on version ", from));
    }
    return WriteLabel(registry, id, kStableLabel, SetBy::kWatch);
  });
}

absl::Status SetDefaultModel(const fs::path& registry, const std::string& name) {
  RB_RETURN_IF_ERROR(CheckModelName(name));
  return WriteFile(registry / kDefaultModelFile, name + "\n", /*overwrite=*/true);
}

absl::StatusOr<std::vector<int>> DeleteUnlabelled(const fs::path& registry, const std::string& name,
                                                  size_t keep,
                                                  absl::FunctionRef<bool(int)> may_go) {
  return Locked(registry / name, [&]() -> absl::StatusOr<std::vector<int>> {
    RB_ASSIGN_OR_RETURN(const ModelIndex model, ReadModelIndex(registry / name));
    if (model.versions.size() > 1 && !model.labels.contains(kStableLabel)) {
      return Invalid("no version is labelled stable, so nothing is deleted");
    }
    std::set<int> unlabelled = model.versions;
    for (const auto& [label, version] : model.labels) {
      if (version == 0) return Invalid("the label ", label, " is damaged, so nothing is deleted");
      unlabelled.erase(version);
    }
    std::vector<int> deleted;
    size_t kept = 0;
    for (const int version : std::views::reverse(unlabelled)) {
      if (!may_go(version) || ++kept <= keep) continue;
      // Out of sight first, so that nobody meets half of it.
      const fs::path folder = VersionId{name, version}.Folder(registry);
      const Staging bin(registry / name);
      if (std::rename(folder.c_str(), bin.path().c_str()) != 0) {
        return absl::ErrnoToStatus(errno, folder.string());
      }
      deleted.push_back(version);
    }
    return deleted;
  });
}

}  // namespace rbserve
