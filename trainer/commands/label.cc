#include <iostream>

#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/cli/options.h"
#include "common/kinds/kinds.h"
#include "common/registry/publish.h"
#include "common/registry/version.h"
#include "trainer/commands/commands.h"

namespace rbserve {
namespace {

struct Options {
  std::string model;
  std::string label;
  std::string registry;
  bool hand_to_watch = false;
};

absl::StatusOr<Outcome> Run(const Options& options) {
  if (options.model.find('@') == std::string::npos) {
    return Invalid("name a version, as in ", options.model,
                   "@2; rb-trainer list shows those that there are");
  }
  if (options.hand_to_watch && options.label != kStableLabel) {
    return Invalid("--hand-to-watch is for stable, the only label that watch moves");
  }
  // Another model's damage must not block a rollback.
  std::map<std::string, absl::Status> unreadable;
  RB_ASSIGN_OR_RETURN(const RegistryIndex index, ReadRegistryIndex(options.registry, &unreadable));
  RB_RETURN_IF_ERROR(unreadable[options.model.substr(0, options.model.find('@'))]);
  RB_ASSIGN_OR_RETURN(const VersionId id, Resolve(index, options.model));
  // A label must never send traffic to a version that cannot serve.
  RB_RETURN_IF_ERROR(LoadVersion(id.Folder(options.registry), DecodeModel).status());
  RB_RETURN_IF_ERROR(SetLabel(options.registry, id, options.label,
                              options.hand_to_watch ? SetBy::kWatch : SetBy::kPerson));
  std::cout << id.Text() << " is labelled " << options.label
            << (options.hand_to_watch ? ", and watch may move that\n" : "\n");
  const std::map<std::string, int>& labels = index.at(id.name).labels;
  if (const auto old = labels.find(options.label);
      old != labels.end() && old->second > 0 && old->second != id.version) {
    Say(absl::StrCat(options.label, " was version ", old->second));
  }
  return Outcome::kAllDone;
}

Action Define(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  app.add_option("MODEL", options->model, "NAME@VERSION")->type_name("")->required();
  app.add_option("LABEL", options->label, "Such as stable")->type_name("")->required();
  app.add_option("--registry", options->registry, "The registry")->type_name("DIR")->required();
  app.add_flag("--hand-to-watch", options->hand_to_watch,
               "Let watch move stable on from this version. Otherwise it stays where you put it");
  return [options] { return Run(*options); };
}

}  // namespace

Command LabelCommand() {
  return {"label", "Point a label at a version, to promote it or to roll back.",
          "rb-trainer label mine@2 stable --registry registry", Define};
}

}  // namespace rbserve
