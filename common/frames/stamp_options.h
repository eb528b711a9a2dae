#pragma once

#include <string_view>
#include <vector>

#include "common/cli/options.h"
#include "common/formats/stamp_file.h"

namespace rbserve {

// --planes. Its help starts with `whose`.
void AddPlanesOption(CLI::App& app, std::vector<Plane>& planes, std::string_view whose);

// That, with --position, --difference-is-dip and --schema, for the commands that read stamps.
void AddStampOptions(CLI::App& app, StampOptions& options);

}  // namespace rbserve
