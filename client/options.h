#pragma once

#include "client/scorer.h"
#include "common/cli/options.h"

namespace rbserve {

// --server, --timeout and --format.
void AddServerOptions(CLI::App& app, ClientOptions& options);

// Those, with --model, --threshold, --uncertainty and --in-flight.
void AddScoringOptions(CLI::App& app, ClientOptions& options);

}  // namespace rbserve
