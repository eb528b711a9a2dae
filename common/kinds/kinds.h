#pragma once

#include "common/model/model.h"
#include "common/model/network/device.h"

namespace rbserve {

// The ModelDecoder for every kind of model that this release knows, on the processor.
absl::StatusOr<std::unique_ptr<Model>> DecodeModel(std::string_view kind, const InputSpec& input,
                                                   const ModelFiles& files);

// The same, with networks on `device`.
ModelDecoder DecoderOn(Device device);

}  // namespace rbserve
