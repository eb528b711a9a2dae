#include "trainer/commands/model_command.h"

#include <iostream>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/base/files.h"
#include "common/base/printable.h"
#include "common/base/staging.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/kinds/device_option.h"
#include "common/kinds/kinds.h"
#include "common/model/forest/forest_model.h"
#include "common/model/network/architecture.h"
#include "trainer/learn/draft.h"

namespace rbserve {

absl::Status Destination::Prepare() const {
  RB_RETURN_IF_ERROR(CheckModelName(name));
  RemoveAbandonedStaging(registry);
  return MakeFolders(registry);
}

void AddRegistryAndName(CLI::App& app, Destination& destination) {
  app.add_option("--registry", destination.registry, "The folder to publish to")
      ->type_name("DIR")
      ->required();
  app.add_option("--name", destination.name, "The model's name")->required();
}

void AddDestinationOptions(CLI::App& app, Destination& destination) {
  AddRegistryAndName(app, destination);
  AddPromoteOption(app, destination);
}

void AddPromoteOption(CLI::App& app, Destination& destination) {
  app.add_flag("--promote", destination.publish.promote,
               "Label this version stable, even if it is not the first");
}

void AddPublishOptions(CLI::App& app, Destination& destination, double& fpr) {
  AddDestinationOptions(app, destination);
  AddFprOption(app, fpr);
}

void AddFprOption(CLI::App& app, double& fpr) {
  app.add_option("--fpr", fpr, "The false-positive rate that sets the threshold")
      ->check(Between(1e-6, 0.5))
      ->capture_default_str();
}

void AddRecipeOptions(CLI::App& app, RecipeOptions& options) {
  app.add_option("--size", options.size,
                 "The side of the pixels that the model sees: 21 for forest and ann, and else up "
                 "to 29. Below 21, the sky and the noise still come from 21")
      ->check(OddBetween(3, 101));
  const auto add_count = [&](const char* name, int& value, int most, const char* description) {
    app.add_option(name, value, description)
        ->check(Between(1, most))
        ->capture_default_str()
        ->group(kForestGroup);
  };
  add_count("--trees", options.trees, 100'000, "How many trees vote");
  add_count("--features-per-split", options.tree.features_per_split, 441,
            "How many random pixels each split chooses among");
  add_count("--min-leaf", options.tree.min_leaf, 1'000'000, "The fewest rows in a leaf");
  app.add_flag("!--no-flips", options.flips,
               "Train on the stamps only as they are, as the paper does")
      ->group(kForestGroup);

  NetworkOptions& network = options.network;
  app.add_option("--epochs", network.epochs, "The most passes over the training rows")
      ->check(Between(1, 1000))
      ->group(kNetworkGroup);
  app.add_option(
         "--learning-rate", network.learning_rate,
         "By default 0.006 for cnn, 0.003 for generic, 0.0015 or less with --from, and else 0.001. "
         "--mode fine-tune takes a hundredth of it")
      ->check(Positive())
      ->group(kNetworkGroup);
  app.add_flag("!--no-oversampling", network.oversample, "Do not repeat the rare class")
      ->group(kNetworkGroup);
  app.add_option("--input-size", network.input_size,
                 "What stamps are resized to; 64 is twelve times as fast")
      ->check(Between(16, kMaxPictureSide))
      ->capture_default_str()
      ->group(kBackboneGroup);
  app.add_option("--weights", network.weights,
                 "timm's weights as safetensors, in place of a download from the Hugging Face hub")
      ->type_name("FILE")
      ->check(CLI::ExistingFile.description(""))
      ->group(kBackboneGroup);
  AddSeedOption(app, options.seed);
  AddThreadsOption(app, options.threads);
  AddDeviceOption(app, options.device);
}

CLI::Validator OneOf(absl::Span<const std::string_view> names) {
  const std::string all = absl::StrCat("{", absl::StrJoin(names, ","), "}");
  return {[=](std::string& text) {
            const auto found = std::ranges::find(names, text);
            if (found == names.end()) return absl::StrCat(text, " is not in ", all);
            text = absl::StrCat(found - names.begin());
            return std::string();
          },
          all};
}

CLI::Validator BatchSize() { return Between(8, 4096); }

void PrintFigures(const v1::Manifest& manifest) {
  const v1::Manifest::Figures& test = manifest.test();
  std::string method;
  if (manifest.has_split()) {
    const v1::Manifest::Split& split = manifest.split();
    std::cout << "trained on        " << split.train_rows() << " rows\n";
    method = absl::StrCat(" (", split.method(), " by ",
                          split.group_parts() == 0    ? "region of sky"
                          : split.region_parts() == 0 ? "frame"
                                                      : "frame and region of sky",
                          ")");
  }
  std::cout << absl::StreamFormat(
      "measured on       %d real and %d bogus rows%s\n"
      "AUC               %.4f\n"
      "figure of merit   %.1f%% missed at 1%% false positives\n"
      "threshold         %.4f, with %.1f%% missed and %.1f%% false positives\n"
      "F1 for real       %.3f\n"
      "calibration error %.3f\n",
      test.real_rows(), test.bogus_rows(), method, test.auc(), 100 * test.missed_at_1_percent(),
      manifest.threshold().value(), 100 * test.missed_at_threshold(),
      100 * test.false_positives_at_threshold(), test.f1(), test.calibration_error());

  if (test.auc() < 0.9) {
    Say("this model hardly tells the classes apart; look at the set's stamps before you rely on "
        "it");
  }
  WarnOfRoughThreshold(manifest);
}

void WarnOfRoughThreshold(const v1::Manifest& manifest) {
  const v1::Manifest::Threshold& threshold = manifest.threshold();
  const double allowed = threshold.target_fpr() * threshold.bogus_rows();
  if (allowed < 10) {
    Say(absl::StrCat("the threshold is rough, because it rests on only ", threshold.bogus_rows(),
                     " bogus rows; build the set from more frames or stamps"));
  }
  if (threshold.false_positives() <= allowed + 1) return;
  if (threshold.value() < 1) {
    Say(
        absl::StrFormat("to keep within --max-missed, the threshold passes %.1f%% of the held-out "
                        "detections, and not %g%%; some of those may be real",
                        100.0 * threshold.false_positives() / threshold.bogus_rows(),
                        100 * threshold.target_fpr()));
  } else {
    Say(absl::StrCat("even a threshold of 1 passes more than --fpr of the bogus rows",
                     manifest.kind() == kForestKind ? "; try more --trees" : ""));
  }
}

absl::Status PublishAndTell(const Destination& destination, Draft draft, std::ostream& out) {
  // One that comes from another model may read fewer than the set has, or than that one reads.
  const bool derived = draft.manifest.provenance().settings().contains("from");
  const std::string planes = derived ? absl::StrJoin(draft.manifest.input().planes(), ", ") : "";
  const bool has_report = draft.files.contains(kReportFile);
  RB_ASSIGN_OR_RETURN(const Published published,
                      Publish(destination.registry, destination.name, std::move(draft), DecodeModel,
                              destination.publish));
  if (has_report) {
    const fs::path report = published.id.Folder(destination.registry) / kReportFile;
    out << "report            " << Printable(report.string()) << '\n';
  }
  if (!planes.empty()) out << "planes            " << planes << '\n';
  const bool stable = published.stable == published.id.version;
  out << "published         " << published.id.Text() << (stable ? ", labelled stable\n" : "\n")
      << std::flush;
  if (!stable) {
    Say(absl::StrCat(published.stable > 0
                         ? absl::StrCat("stable is still version ", published.stable)
                         : "no version is labelled stable",
                     "; to promote this one, run: rb-trainer label ", published.id.Text(),
                     " stable --registry DIR (or give --promote)"));
  }
  if (const absl::StatusOr<std::string> usual = ReadDefaultModel(destination.registry);
      usual.ok() && *usual != destination.name && published.id.version == 1) {
    Say(absl::StrCat("calls that name no model still get ", *usual,
                     "; to change that, run: rb-trainer default ", destination.name,
                     " --registry DIR"));
  }
  return absl::OkStatus();
}

}  // namespace rbserve
