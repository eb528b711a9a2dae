// Downloads from the Hugging Face hub, into the cache that its own clients use.
#pragma once

#include <filesystem>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "common/model/network/backbones.h"

namespace rbserve {

struct HubSettings {
  // From the variables that huggingface_hub reads.
  static HubSettings FromEnvironment();

  std::string endpoint;
  std::filesystem::path cache;
  std::string token;  // Goes to the endpoint alone, and not on to where that redirects.
  bool offline = false;
};

// The file's bytes, which have the pinned SHA-256. Weights with no pin get one in the cache, from
// the first download that passes `check`.
absl::StatusOr<std::string> FetchFromHub(const HubWeights& weights, const HubSettings& settings,
                                         absl::FunctionRef<absl::Status(std::string_view)> check);

}  // namespace rbserve
