#include <iostream>

#include "common/base/files.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/registry/manifest.h"
#include "trainer/commands/commands.h"
#include "trainer/commands/model_command.h"
#include "trainer/learn/recipes.h"
#include "trainer/vote/study_table.h"

namespace rbserve {
namespace {

struct Options {
  std::vector<std::string> sets;
  Destination destination;
  StudyOptions study;
  std::string work;
  std::string format = "table";
};

// The version that an earlier run of this study published.
std::optional<VersionId> FindPublished(const Destination& to, const Draft& draft) {
  const std::string& study = draft.manifest.provenance().settings().at(kStudySetting);
  const ModelIndex model = ReadModelIndex(fs::path(to.registry) / to.name).value_or(ModelIndex());
  for (const int version : model.versions) {
    VersionId id{to.name, version};
    const v1::Manifest manifest = ReadManifest(id.Folder(to.registry)).value_or(v1::Manifest());
    const auto& settings = manifest.provenance().settings();
    if (settings.contains(kStudySetting) && settings.at(kStudySetting) == study) return id;
  }
  return std::nullopt;
}

absl::Status PublishOnce(const Destination& to, Draft draft) {
  const std::optional<VersionId> earlier = FindPublished(to, draft);
  if (!earlier) return PublishAndTell(to, std::move(draft), std::cerr);
  Say(absl::StrCat(earlier->Text(), " is published already"));
  return to.publish.promote ? SetLabel(to.registry, *earlier, kStableLabel) : absl::OkStatus();
}

absl::StatusOr<Outcome> Run(Options options) {
  RB_ASSIGN_OR_RETURN(const Dataset data, Dataset::Open(options.sets));
  Destination soft = options.destination;
  // Neither of the two is the obvious default, so an empty registry gets none.
  soft.publish.may_be_default = !ReadRegistryIndex(soft.registry).value_or(RegistryIndex()).empty();
  Destination weighted = soft;
  soft.name += "-soft";
  weighted.name += "-weighted";
  RB_RETURN_IF_ERROR(weighted.Prepare());
  options.study.work = options.work.empty()
                           ? fs::path(soft.registry) / (".study-" + options.destination.name)
                           : fs::path(options.work);
  RB_ASSIGN_OR_RETURN(Study study, RunStudy(data, options.study));
  std::cout << (options.format == "csv" ? StudyCsv : StudyTable)(study) << std::flush;
  RB_RETURN_IF_ERROR(PublishOnce(soft, std::move(study.soft)));
  RB_RETURN_IF_ERROR(PublishOnce(weighted, std::move(study.weighted)));
  Say(absl::StrCat("the fits are kept in ", options.study.work.string(),
                   " for a wider grid, and serving does not need them"));
  return Outcome::kAllDone;
}

Action Define(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  StudyOptions& study = options->study;
  app.add_option("SET", options->sets, "Training sets")->type_name("")->required();
  AddPublishOptions(app, options->destination, study.train.fpr);
  const auto add_list = [&](const char* name, auto& values, const char* description) {
    return app.add_option(name, values, description)->delimiter(',')->group("GRID");
  };
  add_list("--recipe", study.recipes, "The networks; by default, cnn")
      ->check(CLI::IsMember(RecipeNames()));
  add_list("--mode", study.modes, "For the backbones; by default, both")
      ->transform(OneOf(kModeNames))
      ->type_name("NAME");
  add_list("--batch-size", study.batch_sizes, "By default, 64")->check(BatchSize());
  add_list("--augmentation", study.augmentations, "By default, all but standard")
      ->transform(OneOf(kAugmentationNames))
      ->type_name("NAME");
  add_list("--beside", study.beside, "Recipes to measure with their defaults, which do not vote")
      ->check(CLI::IsMember(RecipeNames()).description(""));
  app.add_option("--work", options->work,
                 "Where finished fits are kept; by default, .study-NAME in the registry")
      ->type_name("DIR");
  app.add_option("--format", options->format, "A table, or CSV with more figures")
      ->check(CLI::IsMember({"table", "csv"}));
  AddRecipeOptions(app, study.train.settings);
  return [options] { return Run(*options); };
}

}  // namespace

Command StudyCommand() {
  return {"study",
          "Train a grid of networks, and publish the votes of the best as NAME-soft and "
          "NAME-weighted. Run it again to resume.",
          "rb-trainer study set.fits --recipe mobilenet_v2 --input-size 64 --registry registry "
          "--name paper",
          Define};
}

}  // namespace rbserve
