#include "trainer/import/import_model.h"

#include <iostream>

#include "absl/strings/str_join.h"
#include "common/base/status.h"
#include "common/frames/stamp_options.h"
#include "common/image/limits.h"
#include "trainer/commands/commands.h"
#include "trainer/commands/model_command.h"

namespace rbserve {
namespace {

constexpr std::array<std::string_view, 2> kLayouts = {"channels-first", "channels-last"};

struct Options {
  ImportModelOptions model;
  std::string preset;
  std::string scaling;
  Destination destination;
};

absl::StatusOr<Outcome> Run(Options options) {
  ImportModelOptions& model = options.model;
  if (!options.preset.empty()) {
    options.scaling = options.preset;
    model.size = 63;
    model.layout = model.layout.value_or(Layout::kChannelsLast);
    if (model.planes.empty()) model.planes = {kAllPlanes.begin(), kAllPlanes.end()};
  }
  if (options.scaling.empty()) {
    return Invalid(
        "a model's file does not say how its pixels were scaled; give --preprocess or "
        "--scaling, as it was trained");
  }
  RB_ASSIGN_OR_RETURN(model.scaling, ParseScaling(options.scaling));
  RB_RETURN_IF_ERROR(CheckModelName(options.destination.name));
  RB_ASSIGN_OR_RETURN(Draft draft, ImportModel(model));
  const v1::Manifest::Input& input = draft.manifest.input();
  std::cout << "planes            " << absl::StrJoin(input.planes(), ", ") << "\n"
            << "size              " << input.size() << "×" << input.size() << "\n"
            << "scaling           " << input.scaling() << "\n"
            << "threshold         " << model.threshold << "\n";
  RB_RETURN_IF_ERROR(PublishAndTell(options.destination, std::move(draft), std::cout));
  return Outcome::kAllDone;
}

Action Define(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  ImportModelOptions& model = options->model;
  app.add_option("FILE.onnx", model.file, "A model whose one input is the stamps")
      ->type_name("")
      ->required();
  AddDestinationOptions(app, options->destination);
  app.add_option("--preprocess", options->preset,
                 "braai: 63×63, channels last, each plane over its L2 norm, short stamps padded")
      ->check(CLI::IsMember({"braai"}));
  app.add_option("--scaling", options->scaling,
                 "Without a preset, what is done to each plane's pixels")
      ->check(CLI::IsMember(PlainScalingNames()))
      ->excludes("--preprocess");
  app.add_option("--size", model.size, "The input's side, if its shape does not tell it")
      ->check(Between(4, kMaxStampSide))
      ->excludes("--preprocess");
  app.add_option("--layout", model.layout,
                 "Where the planes' axis is, if the shape does not tell it")
      ->transform(OneOf(kLayouts))
      ->type_name("TEXT");
  AddPlanesOption(app, model.planes, "The input's");
  app.add_option("--output", model.output, "The output that has the score, if there are several")
      ->type_name("NAME");
  app.add_option("--real-class", model.real_classes,
                 "For an output of several classes, the columns that are real, from 0")
      ->type_name("N,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_flag("--logits", model.logits, "The output still needs a sigmoid or a softmax");
  app.add_option("--threshold", model.threshold, "Call a score at or above this real")
      ->check(Between(1e-30, 1))
      ->capture_default_str();
  return [options] { return Run(*options); };
}

}  // namespace

Command ImportModelCommand() {
  return {"import-model", "Publish an ONNX model that was trained elsewhere.",
          "rb-trainer import-model braai.onnx --preprocess braai --registry registry --name braai",
          Define};
}

}  // namespace rbserve
