#pragma once

#include <optional>
#include <vector>

#include "common/cli/options.h"
#include "common/image/candidate.h"

namespace rbserve {

// --planes and --position, for files of stamps.
void AddStampOptions(CLI::App& app, std::vector<Plane>& planes, std::optional<Position>& position);

}  // namespace rbserve
