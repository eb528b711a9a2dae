// Which versions should answer, and which should be in memory. No I/O and no clock: time is counted
// in polls of a registry that is there.
#pragma once

#include <map>
#include <set>
#include <string>

#include "absl/functional/function_ref.h"
#include "common/registry/index.h"

namespace rbserve {

// How long a thing must be gone, or unused, before the server lets go of it. A registry that is
// being copied again lacks one file after another.
inline constexpr int kGracePolls = 60;

struct Route {
  bool operator==(const Route&) const = default;

  int version = 0;
  bool labelled = false;  // By a file. `latest` never is, and `stable` need not be.
  int absent_polls = 0;
};

// For one model: each label, `latest`, and `stable` where a lone version stands in for it. Empty
// when the model is gone.
using Routes = std::map<std::string, Route>;

// Follows `seen` wherever its version `serves`, and otherwise keeps to `before`. A label that never
// had a good version leads to its bad one: nobody chose any other. `polls` have passed since
// `before`.
Routes Reroute(const ModelIndex& seen, const Routes& before, int polls,
               absl::FunctionRef<bool(int version)> serves);

// `idle_polls` has each loaded version that no route leads to.
std::set<VersionId> VersionsToUnload(const std::map<VersionId, int>& idle_polls);

}  // namespace rbserve
