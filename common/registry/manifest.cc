#include "common/registry/manifest.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "common/base/checksum.h"
#include "common/base/files.h"
#include "common/base/status.h"
#include "common/image/limits.h"
#include "google/protobuf/json/json.h"

namespace rbserve {
namespace {

absl::StatusOr<v1::Manifest> Parse(const std::string& json) {
  v1::Manifest manifest;
  const absl::Status parsed =
      google::protobuf::json::JsonStringToMessage(json, &manifest, {.ignore_unknown_fields = true});
  if (manifest.format_version() > kManifestFormatVersion) {
    return Invalid("its format version is ", manifest.format_version(),
                   " but this release reads up to ", kManifestFormatVersion, "; upgrade rbserve");
  }
  RB_RETURN_IF_ERROR(parsed);
  if (const std::string& checksum = manifest.manifest_sha256();
      !checksum.empty() && Sha256(absl::StrReplaceAll(json, {{checksum, ""}})) != checksum) {
    return absl::DataLossError(
        "it was changed after it was published, as its manifest_sha256 shows; restore it, and use "
        "rb-trainer calibrate or a client's --threshold for another threshold");
  }
  if (manifest.format_version() == 0) return Invalid("it has no format_version");
  const float threshold = manifest.threshold().value();
  if (!(threshold > 0 && threshold <= 1)) {
    return Invalid("its threshold is ", threshold, ", which is not above 0 and at most 1");
  }
  RB_RETURN_IF_ERROR(InputFromManifest(manifest.input()).status());
  return manifest;
}

}  // namespace

absl::StatusOr<v1::Manifest> ReadManifest(const fs::path& version_folder) {
  const fs::path path = version_folder / kManifestFile;
  RB_RETURN_IF_ERROR(CheckWithin(version_folder, kManifestFile));
  RB_ASSIGN_OR_RETURN(const std::string json, ReadFile(path));
  return About(path.string(), Parse(json));
}

absl::StatusOr<std::string> EncodeManifest(v1::Manifest manifest) {
  manifest.clear_manifest_sha256();
  // From one serialisation, since the order of a map's entries may differ between two.
  RB_ASSIGN_OR_RETURN(std::string json, ToJson(manifest));
  constexpr std::string_view kBeforeValue = "\"manifest_sha256\": \"";
  return json.insert(json.rfind(kBeforeValue) + kBeforeValue.size(), Sha256(json));
}

absl::StatusOr<std::string> ToJson(const google::protobuf::Message& message) {
  std::string json;
  RB_RETURN_IF_ERROR(
      google::protobuf::json::MessageToJsonString(message, &json,
                                                  {.add_whitespace = true,
                                                   .always_print_fields_with_no_presence = true,
                                                   .preserve_proto_field_names = true}));
  return json;
}

v1::Manifest::Input InputToManifest(const InputSpec& spec) {
  v1::Manifest::Input input;
  for (const Plane plane : spec.planes) input.add_planes(PlaneName(plane));
  input.set_size(spec.size);
  input.set_inner_size(spec.inner_size);
  input.set_scaling(ScalingName(spec.scaling));
  return input;
}

absl::StatusOr<InputSpec> InputFromManifest(const v1::Manifest::Input& input) {
  InputSpec spec;
  RB_ASSIGN_OR_RETURN(spec.planes, ParsePlanes({input.planes().begin(), input.planes().end()}));
  RB_ASSIGN_OR_RETURN(spec.scaling, ParseScaling(input.scaling()));
  if (spec.planes.empty() || input.size() == 0 || input.size() > kMaxStampSide) {
    return Invalid("its input needs a plane and a size of 1 to ", kMaxStampSide);
  }
  if (input.inner_size() > input.size() ||
      (input.inner_size() > 0 && (input.inner_size() % 2 == 0 || input.size() % 2 == 0))) {
    return Invalid("its input's inner size is not an odd number up to an odd size, ", input.size());
  }
  if (spec.IsMasked() && std::ranges::count(spec.planes, Plane::kDifference) == 0) {
    return Invalid("its scaling needs the difference among its planes");
  }
  spec.size = input.size();
  spec.inner_size = input.inner_size();
  return spec;
}

}  // namespace rbserve
