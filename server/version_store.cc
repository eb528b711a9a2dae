#include "server/version_store.h"

#include <sys/stat.h>

#include <set>

#include "absl/strings/str_join.h"
#include "common/base/checksum.h"
#include "common/base/files.h"
#include "common/base/folder_walk.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/registry/manifest.h"

namespace rbserve {
namespace {

v1::ModelInfo InfoOf(const VersionId& id, const v1::Manifest& manifest) {
  v1::ModelInfo info;
  info.set_name(id.name);
  info.set_version(id.version);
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

std::string Fingerprint(const v1::Manifest& manifest) {
  const std::map<std::string, std::string> files(manifest.sha256().begin(),
                                                 manifest.sha256().end());
  return Sha256(absl::StrCat(absl::StrJoin(files, " ", absl::PairFormatter(" ")), " ",
                             manifest.input().scaling(), " ", manifest.threshold().value()))
      .substr(0, 16);
}

// Text that changes when any file does, and is empty if there is no such folder. It goes by the
// time of the last change of status, which no copying tool can set.
std::string StateOfFiles(const fs::path& folder) {
  std::set<std::string> files;
  const auto add = [&](const fs::path& path) {
    struct stat info{};
    if (stat(path.c_str(), &info) != 0) return;
    files.insert(absl::StrCat(path.filename().string(), " ", info.st_size, " ", info.st_ctim.tv_sec,
                              ".", info.st_ctim.tv_nsec));
  };
  add(folder);
  for (const std::string& name : ListFolder(folder).value_or(std::vector<std::string>())) {
    add(folder / name);
  }
  return absl::StrJoin(files, "/");
}

}  // namespace

void VersionStore::Load(const VersionId& id, std::string files) {
  Entry& entry = entries_[id];
  entry.files = std::move(files);
  const absl::Status status = Catching([&]() -> absl::Status {
    RB_ASSIGN_OR_RETURN(LoadedVersion loaded, LoadVersion(id.Folder(registry_), decode_));
    auto served =
        std::make_shared<ServedModel>(id, Fingerprint(loaded.manifest),
                                      loaded.manifest.threshold().value(), std::move(loaded.model));
    Say(absl::StrCat("loaded ", id.Text(), entry.served ? " again, as its files changed" : ""));
    if (!entry.served) entry.idle_polls = 0;
    entry.served = std::move(served);
    entry.info = InfoOf(id, loaded.manifest);
    return absl::OkStatus();
  });
  const std::string earlier = std::exchange(entry.failure, status.message());
  if (status.ok() || entry.failure == earlier) return;
  ++failures_[id.name];
  ReportError(entry.served
                  ? absl::StrCat(id.Text(), " serves as it was loaded, but would not load again: ",
                                 entry.failure)
                  : absl::StrCat("cannot serve ", id.Text(), ": ", entry.failure));
}

bool VersionStore::Serves(const VersionId& id) {
  const auto found = entries_.find(id);
  if (found == entries_.end()) return false;
  Entry& entry = found->second;
  if (!entry.served && entry.failure.empty()) {
    if (std::string files = StateOfFiles(id.Folder(registry_)); !files.empty()) {
      Load(id, std::move(files));
    }
  }
  return entry.served != nullptr;
}

void VersionStore::Describe(const VersionId& id) {
  Entry& entry = entries_[id];
  if (entry.info || !entry.failure.empty()) return;
  const absl::StatusOr<v1::Manifest> manifest = ReadManifest(id.Folder(registry_));
  if (manifest.ok()) {
    entry.info = InfoOf(id, *manifest);
  } else {
    Serves(id);  // Which fails in the same way, and records it.
  }
}

void VersionStore::Recheck(bool thorough) {
  for (auto& [id, entry] : entries_) {
    if (!entry.served && entry.failure.empty()) {
      if (thorough) entry.info.reset();
      continue;
    }
    // A loaded one too: a registry that is made afresh uses its numbers again.
    std::string files = StateOfFiles(id.Folder(registry_));
    if (!files.empty() && (files != entry.files || (thorough && !entry.failure.empty()))) {
      Load(id, std::move(files));
    }
  }
}

void VersionStore::Unload(const VersionId& id) {
  entries_.at(id).served.reset();
  Say(absl::StrCat("unloaded ", id.Text()));
}

}  // namespace rbserve
