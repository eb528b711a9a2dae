#pragma once

#include "common/model/model.h"

namespace rbserve {

// The ModelDecoder for every kind of model that this release knows.
absl::StatusOr<std::unique_ptr<Model>> DecodeModel(std::string_view kind, const InputSpec& input,
                                                   const ModelFiles& files);

}  // namespace rbserve
