#include <iostream>

#include "common/base/status.h"
#include "common/cli/options.h"
#include "common/kinds/kinds.h"
#include "common/registry/publish.h"
#include "common/registry/version.h"
#include "trainer/commands/commands.h"

namespace rbserve {
namespace {

struct Options {
  std::string name;
  std::string registry;
};

absl::StatusOr<Outcome> Run(const Options& options) {
  RB_RETURN_IF_ERROR(CheckModelName(options.name));
  RB_ASSIGN_OR_RETURN(const RegistryIndex index, ReadRegistryIndex(options.registry));
  RB_ASSIGN_OR_RETURN(const VersionId stable, Resolve(index, options.name));
  RB_RETURN_IF_ERROR(LoadVersion(stable.Folder(options.registry), DecodeModel).status());
  RB_RETURN_IF_ERROR(SetDefaultModel(options.registry, options.name));
  std::cout << options.name << " is the default model, and " << stable.Text() << " is stable\n";
  return Outcome::kAllDone;
}

Action Define(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  app.add_option("NAME", options->name, "A model, with no version")->type_name("")->required();
  app.add_option("--registry", options->registry, "The registry")->type_name("DIR")->required();
  return [options] { return Run(*options); };
}

}  // namespace

Command DefaultCommand() {
  return {"default", "Choose the model for calls that name none.",
          "rb-trainer default mine --registry registry", Define};
}

}  // namespace rbserve
