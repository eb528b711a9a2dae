#include "server/reloader.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "common/cli/console.h"
#include "common/registry/manifest.h"

namespace rbserve {

Snapshot Reloader::Look(const std::set<std::string>& asked, bool poll) {
  const std::set<std::string> known = std::exchange(complaints_, {});
  std::map<std::string, absl::Status> unreadable;
  absl::StatusOr<RegistryIndex> seen = ReadRegistryIndex(registry_, &unreadable);
  for (const auto& [name, why] : unreadable) {
    Complain(absl::StrCat("cannot read the model ", name, ": ", why.message()));
  }
  // A volume that is not mounted is an empty folder.
  const bool away = !seen.ok() || seen->empty();
  if (!away) {
    if (away_ && !routes_.empty()) Say("the registry is back");
    last_read_ = std::chrono::system_clock::now();
    Follow(*seen, unreadable, poll);
    const RegistryIndex index = Index();
    for (const std::string& model : asked) {
      const absl::StatusOr<VersionId> id = Resolve(index, model);
      if (id.ok() && store_.Serves(*id)) store_.entries().at(*id).served->MarkUsed();
    }
    UnloadIdle(poll);
    ChooseDefault();
  } else if (routes_.empty()) {
    Complain(absl::StrCat("waiting for a model: there is no NAME/VERSION/", kManifestFile, " in ",
                          registry_.string()));
  } else {
    Complain(absl::StrCat(
        "the registry is away, and what is loaded goes on serving: ",
        seen.ok() ? registry_.string() + " has no models" : std::string(seen.status().message())));
  }
  away_ = away;
  for (const std::string& complaint : complaints_) {
    if (!known.contains(complaint)) Warn(complaint);
  }
  return Take();
}

void Reloader::Follow(const RegistryIndex& seen,
                      const std::map<std::string, absl::Status>& unreadable, int polls) {
  std::erase_if(seen_, [&](const auto& model) { return !unreadable.contains(model.first); });
  seen_.insert(seen.begin(), seen.end());
  std::erase_if(store_.entries(), [&](const auto& item) {
    const auto& [id, entry] = item;
    const auto model = seen_.find(id.name);
    return !entry.served && (model == seen_.end() || !model->second.versions.contains(id.version));
  });
  polls_ += polls;
  store_.Recheck(/*thorough=*/polls > 0 && polls_ % kGracePolls == 0);

  for (const auto& [name, model] : seen) {
    for (const int version : model.versions) store_.Describe({name, version});
    FollowModel(name, model, polls);
  }
  for (const std::string& name : std::views::keys(routes_)) {
    if (!seen_.contains(name)) FollowModel(name, {}, polls);
  }
  std::erase_if(routes_, [](const auto& model) { return model.second.empty(); });
}

void Reloader::FollowModel(const std::string& name, const ModelIndex& seen, int polls) {
  const auto serves = [&](int version) { return store_.Serves({name, version}); };
  const Routes before = routes_[name];
  const Routes& routes = routes_[name] = Reroute(seen, before, polls, serves);
  for (const auto& [label, route] : routes) {
    const auto old = before.find(label);
    if (old != before.end() && old->second.version != route.version && serves(route.version)) {
      Say(absl::StrCat(name, "@", label, " is now version ", route.version));
    }
  }
  if (LacksStable(name, seen)) {
    const auto kept = routes.find(kStableLabel);
    Complain(absl::StrCat(
        "the label ", name, "@stable is gone, so ",
        kept == routes.end()
            ? "calls for it fail"
            : absl::StrCat("it stays with version ", kept->second.version, " until a restart"),
        "; run: rb-trainer label ", name, "@VERSION stable --registry DIR"));
  }
  for (const auto& [label, version] : seen.labels) {
    if (seen.versions.contains(version)) continue;
    const int kept = routes.at(label).version;
    Complain(serves(kept) ? absl::StrCat("the label ", name, "@", label,
                                         " points at no version, so it stays with version ", kept)
                          : absl::StrCat("cannot serve ", name, "@", label,
                                         ": the label points at no version"));
  }
}

void Reloader::UnloadIdle(int polls) {
  std::map<VersionId, int> idle_polls;
  for (auto& [id, entry] : store_.entries()) {
    if (!entry.served) continue;
    entry.idle_polls =
        entry.served->TakeUsed() ? 0 : std::min(entry.idle_polls + polls, kGracePolls);
    const auto routes = routes_.find(id.name);
    if (routes == routes_.end() ||
        std::ranges::count(std::views::values(routes->second), id.version, &Route::version) == 0) {
      idle_polls[id] = entry.idle_polls;
    }
  }
  for (const VersionId& id : VersionsToUnload(idle_polls)) store_.Unload(id);
}

bool Reloader::LacksStable(const std::string& name, const ModelIndex& seen) const {
  if (seen.versions.empty() || seen.labels.contains(kStableLabel)) return false;
  const auto route = routes_.at(name).find(kStableLabel);
  return route == routes_.at(name).end() || route->second.version != seen.Stable();
}

// The default moves only to a model that the registry names and that serves. So a new model neither
// fails nor takes over the pipeline that never had to name its own.
void Reloader::ChooseDefault() {
  const absl::StatusOr<std::string> recorded = ReadDefaultModel(registry_);
  const std::string fix = "; run: rb-trainer default NAME --registry DIR";
  default_is_broken_ = !absl::IsNotFound(recorded.status());
  if (recorded.ok()) {
    const absl::StatusOr<VersionId> id = Resolve(Index(), *recorded);
    const bool serves = id.ok() && store_.Serves(*id);
    default_is_broken_ = !seen_.contains(*recorded);
    if (default_model_.empty() || (serves && default_model_ != *recorded)) {
      if (!default_model_.empty()) Say("the default model is now " + *recorded);
      default_model_ = *recorded;
    }
    if (default_is_broken_) {
      Complain(absl::StrCat("the default model, ", *recorded, ", is not in the registry", fix));
    }
  } else if (default_is_broken_) {
    Complain(absl::StrCat(recorded.status().message(), fix));
  } else if (default_model_.empty() && routes_.size() == 1) {
    default_model_ = routes_.begin()->first;
  }
  if (absl::IsNotFound(recorded.status()) && routes_.size() > 1) {
    default_is_broken_ = !default_model_.empty();
    Complain(absl::StrCat(
        "there are several models and no default, so a call that names none ",
        default_model_.empty() ? "is refused" : "still gets " + default_model_ + " until a restart",
        fix));
  }
}

RegistryIndex Reloader::Index() const {
  RegistryIndex index;
  for (const auto& [id, entry] : store_.entries()) index[id.name].versions.insert(id.version);
  for (auto& [name, model] : index) {
    const auto routes = routes_.find(name);
    if (routes != routes_.end()) {
      for (const auto& [label, route] : routes->second) model.labels[label] = route.version;
    } else {
      // The model is gone, and only a run that has pinned one of its versions may finish.
      model.labels = {{kLatest, 0}, {kStableLabel, 0}};
    }
  }
  return index;
}

Snapshot Reloader::Take() {
  Snapshot snapshot{.index = Index(),
                    .default_model = default_model_,
                    .load_failures = store_.failures(),
                    .last_read = last_read_};
  for (const auto& [id, entry] : store_.entries()) {
    snapshot.load_failures.try_emplace(id.name, 0);
    snapshot.broken_versions += !entry.failure.empty();
    if (entry.served) {
      snapshot.loaded[id] = entry.served;
    } else if (!entry.failure.empty()) {
      snapshot.failed.insert(id);
      continue;
    }
    if (!entry.info) continue;
    v1::ModelInfo& info = *snapshot.listing.add_models() = *entry.info;
    const auto routes = routes_.find(id.name);
    if (routes == routes_.end()) continue;
    for (const auto& [label, route] : routes->second) {
      if (route.version != id.version) continue;
      if (route.labelled) info.add_labels(label);
      snapshot.ready |= label == kStableLabel && entry.served;
    }
  }
  snapshot.broken_labels = default_is_broken_;
  for (const auto& [name, model] : seen_) {
    if (routes_.contains(name)) snapshot.broken_labels += LacksStable(name, model);
    for (const auto& [label, version] : model.labels) {
      snapshot.broken_labels += !model.versions.contains(version) ||
                                !snapshot.loaded.contains({name, version}) ||
                                !store_.entries().at({name, version}).failure.empty();
    }
  }
  return snapshot;
}

}  // namespace rbserve
