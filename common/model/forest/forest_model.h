#pragma once

#include "common/model/forest/forest.h"
#include "common/model/model.h"

namespace rbserve {

inline constexpr std::string_view kForestKind = "forest";

ModelFiles EncodeForestModel(const Forest& forest);

absl::StatusOr<Forest> ForestInFiles(const ModelFiles& files);

// The model gives each block of rows to whichever engine is the cheaper for it.
absl::StatusOr<std::unique_ptr<Model>> DecodeForestModel(const InputSpec& input,
                                                         const ModelFiles& files);

}  // namespace rbserve
