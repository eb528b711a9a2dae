// forest.bin, as docs/formats.md describes it.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "common/model/forest/forest.h"

namespace rbserve {

std::string EncodeForest(const Forest& forest);

// Whatever the bytes, a forest that this returns is safe for every engine.
absl::StatusOr<Forest> DecodeForest(std::string_view bytes);

}  // namespace rbserve
