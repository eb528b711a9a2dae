#pragma once

#include "client/scorer.h"
#include "common/cli/options.h"

namespace rbserve {

// --server, --timeout, those for TLS, and --format.
void AddServerOptions(CLI::App& app, ClientOptions& options);

void AddModelOption(CLI::App& app, ClientOptions& options);

// Both, with --threshold, --uncertainty and --in-flight.
void AddScoringOptions(CLI::App& app, ClientOptions& options);

}  // namespace rbserve
