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
};

absl::StatusOr<Outcome> Run(const Options& options) {
  RB_ASSIGN_OR_RETURN(const RegistryIndex index, ReadRegistryIndex(options.registry));
  RB_ASSIGN_OR_RETURN(const VersionId id, Resolve(index, options.model));
  // A label must never send traffic to a version that cannot serve.
  RB_RETURN_IF_ERROR(LoadVersion(id.Folder(options.registry), DecodeModel).status());
  RB_RETURN_IF_ERROR(SetLabel(options.registry, id, options.label));
  std::cout << id.Text() << " is labelled " << options.label << '\n';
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
  return [options] { return Run(*options); };
}

}  // namespace

Command LabelCommand() {
  return {"label", "Point a label at a version, to promote it or to roll back.",
          "rb-trainer label mine@2 stable --registry registry", Define};
}

}  // namespace rbserve
