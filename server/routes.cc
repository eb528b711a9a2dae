#include "server/routes.h"

#include <algorithm>
#include <ranges>
#include <vector>

namespace rbserve {
namespace {

// Idle versions that stay, for a caller who pins one now and then.
constexpr size_t kSpareVersions = 4;
// Beyond those, a version stays only while it is this busy.
constexpr int kBusyPolls = 3;

}  // namespace

Routes Reroute(const ModelIndex& seen, const Routes& before, int polls,
               absl::FunctionRef<bool(int)> serves) {
  Routes routes;
  for (const auto& [label, version] : seen.labels) {
    const auto old = before.find(label);
    const bool keep = !serves(version) && old != before.end() && serves(old->second.version);
    routes[label] = {keep ? old->second.version : version, /*labelled=*/true};
  }
  if (!seen.versions.empty()) {
    const auto newest_first = seen.versions | std::views::reverse;
    const auto good = std::ranges::find_if(newest_first, serves);
    routes[kLatest] = {good == newest_first.end() ? newest_first.front() : *good};
  }
  for (auto [label, route] : before) {
    const bool absent = label == kLatest
                            ? seen.versions.empty() || route.version > *seen.versions.rbegin()
                            : route.labelled && !seen.labels.contains(label);
    // Or a lost file would promote the newest version.
    const bool lasts = label == kStableLabel && !seen.versions.empty();
    route.absent_polls = lasts ? 0 : route.absent_polls + polls;
    if (absent && route.absent_polls < kGracePolls && serves(route.version)) routes[label] = route;
  }
  if (routes.contains(kStableLabel)) return routes;
  if (seen.Stable() > 0) {
    routes[kStableLabel] = {seen.Stable()};
  } else if (auto lone = before.find(kStableLabel); lone != before.end()) {
    // A lone version keeps its traffic beside newer ones. Older ones show that it was only the
    // first to be copied in.
    Route route = lone->second;
    route.absent_polls = seen.versions.empty() ? route.absent_polls + polls : 0;
    const bool oldest = seen.versions.empty() || route.version == *seen.versions.begin();
    if (oldest && route.absent_polls < kGracePolls && serves(route.version)) {
      routes[kStableLabel] = route;
    }
  }
  return routes;
}

std::set<VersionId> VersionsToUnload(const std::map<VersionId, int>& idle_polls) {
  // Of two that are as idle, the newer comes first.
  std::vector<std::pair<VersionId, int>> spare(idle_polls.rbegin(), idle_polls.rend());
  std::ranges::stable_sort(spare, {}, &std::pair<VersionId, int>::second);
  std::set<VersionId> unload;
  for (size_t i = 0; i < spare.size(); ++i) {
    if (spare[i].second >= (i < kSpareVersions ? kGracePolls : kBusyPolls)) {
      unload.insert(spare[i].first);
    }
  }
  return unload;
}

}  // namespace rbserve
