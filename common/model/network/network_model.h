#pragma once

#include "common/model/model.h"
#include "common/model/network/architecture.h"
#include "common/model/network/device.h"

namespace rbserve {

inline constexpr std::string_view kNetworkKind = "network";

// Fails for a name that is no architecture's, and for sizes that do not suit it.
absl::StatusOr<Graph> GraphFor(const Architecture& architecture, const InputSpec& input);

ModelFiles EncodeNetworkModel(const Architecture& architecture, Weights weights);

struct StoredNetwork {
  Architecture architecture;
  Weights weights;
};

absl::StatusOr<StoredNetwork> ReadNetwork(const ModelFiles& files);

absl::StatusOr<std::unique_ptr<Model>> DecodeNetworkModel(const InputSpec& input,
                                                          const ModelFiles& files, Device device);

}  // namespace rbserve
