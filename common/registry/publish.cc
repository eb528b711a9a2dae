#include "common/registry/publish.h"

#include <algorithm>
#include <ranges>

#include "common/base/checksum.h"
#include "common/base/file_lock.h"
#include "common/base/files.h"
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
  RB_ASSIGN_OR_RETURN(draft.files[kManifestFile], ToJson(manifest));
  return absl::OkStatus();
}

absl::Status WriteVersionNumber(const fs::path& file, int version) {
  return WriteFile(file, absl::StrCat(version, "\n"), /*overwrite=*/true);
}

absl::Status WriteLabel(const fs::path& registry, const VersionId& id, const std::string& label) {
  const fs::path folder = registry / id.name / kLabelsFolder;
  RB_RETURN_IF_ERROR(MakeFolders(folder));
  return WriteVersionNumber(folder / label, id.version);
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
                                  Staging& staging, bool promote) {
  RB_ASSIGN_OR_RETURN(const ModelIndex model, ReadModelIndex(registry / name));
  const int newest = model.versions.empty() ? 0 : *model.versions.rbegin();
  const auto label = model.labels.find(kStableLabel);
  const int stable = label == model.labels.end() ? newest : label->second;
  // With no label the newest version serves. Pin that one, or the new one would take its traffic.
  if (label == model.labels.end() && newest > 0) {
    RB_RETURN_IF_ERROR(WriteLabel(registry, {name, newest}, kStableLabel));
  }

  // The counter outlives a deleted version, so that no number is used twice.
  const fs::path counter = registry / name / "last_version";
  const VersionId id{name, std::max(newest, ReadVersionNumber(counter)) + 1};
  RB_RETURN_IF_ERROR(WriteVersionNumber(counter, id.version));
  RB_RETURN_IF_ERROR(staging.Commit(id.Folder(registry), /*overwrite=*/false));
  if (!promote && newest > 0) return Published{id, stable};
  RB_RETURN_IF_ERROR(About(id.Text() + " is published, but could not be labelled",
                           WriteLabel(registry, id, kStableLabel)));
  return Published{id, id.version};
}

}  // namespace

absl::StatusOr<Published> Publish(const fs::path& registry, const std::string& name, Draft draft,
                                  const ModelDecoder& decode, bool promote) {
  RB_RETURN_IF_ERROR(CheckModelName(name));
  RB_RETURN_IF_ERROR(Complete(draft, decode));
  Staging staging(registry / name);
  RB_RETURN_IF_ERROR(MakeFolders(staging.path()));
  for (const auto& [file, bytes] : draft.files) {
    RB_RETURN_IF_ERROR(WriteFile(staging.path() / file, bytes, /*overwrite=*/false));
  }

  return Locked(registry / name, [&] { return Install(registry, name, staging, promote); });
}

absl::Status SetLabel(const fs::path& registry, const VersionId& id, const std::string& label,
                      std::optional<int> only_from) {
  RB_RETURN_IF_ERROR(CheckLabelName(label));
  return Locked(registry / id.name, [&]() -> absl::Status {
    RB_ASSIGN_OR_RETURN(const ModelIndex model, ReadModelIndex(registry / id.name));
    if (!model.versions.contains(id.version)) return absl::NotFoundError(id.Text() + " is gone");
    const auto now = model.labels.find(label);
    if (only_from && (now == model.labels.end() || now->second != *only_from)) {
      return absl::AbortedError(absl::StrCat(label, " is no longer version ", *only_from));
    }
    return WriteLabel(registry, id, label);
  });
}

absl::StatusOr<std::vector<int>> DeleteUnlabelled(const fs::path& registry, const std::string& name,
                                                  size_t keep,
                                                  absl::FunctionRef<bool(int)> may_go) {
  return Locked(registry / name, [&]() -> absl::StatusOr<std::vector<int>> {
    RB_ASSIGN_OR_RETURN(const ModelIndex model, ReadModelIndex(registry / name));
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
