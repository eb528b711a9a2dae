// What `auto` and `watch` share.
#pragma once

#include <optional>
#include <string>

#include "common/cli/options.h"
#include "trainer/adapt/auto.h"

namespace rbserve {

void AddAdaptOptions(CLI::App& app, AutoOptions& options, std::optional<std::string>& from);

// The network that --from names, or the built-in one.
absl::StatusOr<StoredModel> FindStart(const std::string& registry,
                                      const std::optional<std::string>& from,
                                      const AutoOptions& options);

}  // namespace rbserve
