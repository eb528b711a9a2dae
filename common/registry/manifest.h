#pragma once

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "common/image/input.h"
#include "rbserve/v1/manifest.pb.h"

namespace rbserve {

inline constexpr int kManifestFormatVersion = 1;
inline constexpr const char* kManifestFile = "manifest.json";

// Refuses a newer format, a failed checksum, and values that no trainer could have written.
absl::StatusOr<v1::Manifest> ReadManifest(const std::filesystem::path& version_folder);

// The text of manifest.json, with its own checksum.
absl::StatusOr<std::string> EncodeManifest(v1::Manifest manifest);

absl::StatusOr<std::string> ToJson(const google::protobuf::Message& message);

v1::Manifest::Input InputToManifest(const InputSpec& spec);
absl::StatusOr<InputSpec> InputFromManifest(const v1::Manifest::Input& input);

}  // namespace rbserve
