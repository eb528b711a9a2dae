#pragma once

#include <filesystem>
#include <memory>

#include "common/model/model.h"
#include "rbserve/v1/manifest.pb.h"

namespace rbserve {

struct LoadedVersion {
  v1::Manifest manifest;
  std::unique_ptr<const Model> model;
};

// Fails unless every checksum holds and the model gives the manifest's probe scores.
// A manifest can name no file outside `folder`.
absl::StatusOr<LoadedVersion> LoadVersion(const std::filesystem::path& folder,
                                          const ModelDecoder& decode);

}  // namespace rbserve
