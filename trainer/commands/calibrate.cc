#include "trainer/adapt/calibrate.h"

#include <iostream>

#include "absl/strings/str_format.h"
#include "common/base/status.h"
#include "common/kinds/device_option.h"
#include "trainer/commands/commands.h"
#include "trainer/commands/model_command.h"

namespace rbserve {
namespace {

struct Options {
  std::string model;
  std::vector<std::string> sets;
  Destination destination;
  double fpr = 0.01;
  int threads = 0;
  Device device = Device::kCpu;
};

absl::StatusOr<Outcome> Run(Options options) {
  Destination& destination = options.destination;
  RB_ASSIGN_OR_RETURN(const StoredModel model,
                      StoredModel::Find(destination.registry, options.model, options.device));
  if (destination.name.empty()) destination.name = model.id.name;
  RB_ASSIGN_OR_RETURN(const Dataset data, Dataset::Open(options.sets));
  RB_ASSIGN_OR_RETURN(Draft draft, Calibrate(model, data, options.fpr, options.threads));
  RB_RETURN_IF_ERROR(destination.Prepare());
  std::cout << absl::StreamFormat("threshold before  %.4f, of %s\n",
                                  model.manifest.threshold().value(), model.id.Text());
  if (draft.manifest.has_test()) {
    PrintFigures(draft.manifest);
  } else {
    const v1::Manifest::Threshold& threshold = draft.manifest.threshold();
    std::cout << absl::StreamFormat("threshold         %.4f, which passes %d of %d bogus rows\n",
                                    threshold.value(), threshold.false_positives(),
                                    threshold.bogus_rows());
    WarnOfRoughThreshold(draft.manifest);
  }
  RB_RETURN_IF_ERROR(PublishAndTell(destination, std::move(draft), std::cout));
  return Outcome::kAllDone;
}

Action Define(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  Destination& destination = options->destination;
  app.add_option("MODEL", options->model, "The registry's, of any kind, or generic")
      ->type_name("")
      ->required();
  app.add_option("SET", options->sets, "Labelled sets that are a fair sample of your detections")
      ->type_name("")
      ->required();
  AddFprOption(app, options->fpr);
  app.add_option("--registry", destination.registry, "The folder to publish to")
      ->type_name("DIR")
      ->required();
  app.add_option("--name", destination.name, "The name to publish under; by default, the model's");
  AddPromoteOption(app, destination);
  AddThreadsOption(app, options->threads);
  AddDeviceOption(app, options->device);
  return [options] { return Run(*options); };
}

}  // namespace

Command CalibrateCommand() {
  return {"calibrate", "Publish a model's weights again, with a threshold set on your own data.",
          "rb-trainer calibrate generic labelled.fits --fpr 0.01 --registry registry", Define};
}

}  // namespace rbserve
