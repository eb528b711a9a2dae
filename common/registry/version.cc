#include "common/registry/version.h"

#include "common/base/checksum.h"
#include "common/base/files.h"
#include "common/base/status.h"
#include "common/registry/manifest.h"
#include "common/registry/probes.h"

namespace rbserve {
namespace {

absl::StatusOr<ModelFiles> ReadFiles(const fs::path& folder, const v1::Manifest& manifest) {
  ModelFiles files;
  for (const auto& [name, checksum] : manifest.sha256()) {
    if (name.find('/') != std::string::npos) {
      return Invalid(folder.string(), ": the manifest names a file outside its folder");
    }
    RB_RETURN_IF_ERROR(CheckWithin(folder, name));
    RB_ASSIGN_OR_RETURN(files[name], ReadFile(folder / name));
    if (Sha256(files[name]) != checksum) {
      return absl::DataLossError(
          absl::StrCat((folder / name).string(), ": its checksum is not the one in the manifest"));
    }
  }
  return files;
}

absl::Status CheckProbes(const Model& model, std::string_view probes,
                         const v1::Manifest::Probes& expected) {
  RB_ASSIGN_OR_RETURN(const std::vector<float> scores, ScoreProbes(model, probes));
  if (scores.empty() || std::ssize(scores) != expected.scores_size()) {
    return Invalid("it has ", scores.size(), " probe stamps and ", expected.scores_size(),
                   " probe scores");
  }
  for (int i = 0; i < expected.scores_size(); ++i) {
    if (std::abs(scores[i] - expected.scores(i)) <= expected.tolerance()) continue;
    return Invalid("probe ", i, " scores ", scores[i], " here but scored ", expected.scores(i),
                   " when it was published; the tolerance is ", expected.tolerance());
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<LoadedVersion> LoadVersion(const fs::path& folder, const ModelDecoder& decode) {
  RB_ASSIGN_OR_RETURN(v1::Manifest manifest, ReadManifest(folder));
  RB_ASSIGN_OR_RETURN(const InputSpec input, InputFromManifest(manifest.input()));
  RB_ASSIGN_OR_RETURN(ModelFiles files, ReadFiles(folder, manifest));
  RB_ASSIGN_OR_RETURN(std::unique_ptr<Model> model,
                      About(folder.string(), decode(manifest.kind(), input, files)));
  RB_RETURN_IF_ERROR(
      About(folder.string(), CheckProbes(*model, files[kProbesFile], manifest.probes())));
  return LoadedVersion{std::move(manifest), std::move(model)};
}

}  // namespace rbserve
