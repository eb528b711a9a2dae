#include "trainer/vote/ensemble.h"

#include <iostream>

#include "absl/strings/str_format.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/kinds/device_option.h"
#include "trainer/commands/commands.h"
#include "trainer/commands/model_command.h"

namespace rbserve {
namespace {

struct Options {
  std::vector<std::string> models;
  std::string set;
  Destination destination;
  EnsembleOptions ensemble;
  Device device = Device::kCpu;
};

absl::StatusOr<std::vector<StoredModel>> LoadMembers(const Options& options) {
  std::vector<StoredModel> members;
  for (const std::string& model : options.models) {
    RB_ASSIGN_OR_RETURN(StoredModel member,
                        StoredModel::Find(options.destination.registry, model, options.device));
    if (std::ranges::count(members, member.id, &StoredModel::id) > 0) {
      return Invalid(member.id.Text(), " is named twice; --weights gives a model more of the vote");
    }
    members.push_back(std::move(member));
  }
  if (members.size() < 2) return Invalid("an ensemble needs at least two models");
  return members;
}

absl::StatusOr<Outcome> Run(const Options& options) {
  RB_ASSIGN_OR_RETURN(std::vector<StoredModel> members, LoadMembers(options));
  RB_RETURN_IF_ERROR(options.destination.Prepare());
  std::optional<Dataset> data;
  if (options.ensemble.fit || !options.set.empty()) {
    RB_ASSIGN_OR_RETURN(data, Dataset::Open({options.set}));
  }
  RB_ASSIGN_OR_RETURN(Ensemble ensemble,
                      MakeEnsemble(std::move(members), data ? &*data : nullptr, options.ensemble));
  for (const auto& [id, weight] : ensemble.weights) {
    std::cout << absl::StreamFormat("weight %-10.3f %s%s\n", weight, id.Text(),
                                    weight == 0 ? ", left out" : "");
  }
  const v1::Manifest& manifest = ensemble.draft.manifest;
  if (manifest.has_test()) {
    PrintFigures(manifest);
  } else {
    std::cout << absl::StreamFormat("threshold         %.4f, the weighted mean of the members'\n",
                                    manifest.threshold().value());
    Say("the members held out too few of the same rows, so there are no figures and --fpr is not "
        "used; --validation SET gives both");
  }
  RB_RETURN_IF_ERROR(PublishAndTell(options.destination, std::move(ensemble.draft), std::cout));
  return Outcome::kAllDone;
}

Action Define(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  app.add_option("MODEL", options->models, "Two or more of the registry's models, of any kind")
      ->type_name("")
      ->required();
  AddPublishOptions(app, options->destination, options->ensemble.fpr);
  CLI::Option* weights = app.add_option("--weights", options->ensemble.weights,
                                        "One a model, scaled to sum to 1; by default, equal")
                             ->check(Between(0, 1e9));
  CLI::Option* validation =
      app.add_option("--validation", options->set,
                     "Set the threshold and measure on this, not on the members' held-out rows")
          ->type_name("SET");
  CLI::Option* fit =
      app.add_option("--fit", options->set, "The same, and fit the weights on it too")
          ->type_name("SET")
          ->excludes(weights)
          ->excludes(validation);
  AddThreadsOption(app, options->ensemble.threads);
  AddDeviceOption(app, options->device);
  return [options, fit] {
    options->ensemble.fit = fit->count() > 0;
    return Run(*options);
  };
}

}  // namespace

Command EnsembleCommand() {
  return {"ensemble", "Publish one model whose score is the vote of several.",
          "rb-trainer ensemble forest cnn --fit set.fits --registry registry --name both", Define};
}

}  // namespace rbserve
