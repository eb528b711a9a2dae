#include "trainer/vote/study_run.h"

#include "common/base/bytes.h"
#include "common/base/checksum.h"
#include "common/base/files.h"
#include "common/base/staging.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/kinds/kinds.h"
#include "trainer/learn/recipes.h"
#include "trainer/learn/score_rows.h"

namespace rbserve {
namespace {

bool IsBackbone(const RecipeOptions& options) {
  return FindRecipe(options.recipe)->family == RecipeFamily::kBackbone;
}

std::string Name(const RecipeOptions& options) {
  const NetworkOptions& network = options.network;
  std::string name = options.recipe;
  if (IsBackbone(options)) absl::StrAppend(&name, " ", ModeName(network.mode));
  if (network.batch_size) absl::StrAppend(&name, ", batch ", *network.batch_size);
  if (network.augmentation) absl::StrAppend(&name, ", ", AugmentationName(*network.augmentation));
  return name;
}

// Only what this recipe reads, so that an option for another does not make it train again.
std::string Settings(const RecipeOptions& options) {
  const NetworkOptions& network = options.network;
  std::string text = absl::StrCat(Name(options), " ", options.size.value_or(0), " ");
  if (!FindRecipe(options.recipe)->IsNetwork()) {
    return absl::StrCat(text, options.trees, " ", options.flips, " ",
                        options.tree.features_per_split, " ", options.tree.min_leaf);
  }
  absl::StrAppend(&text, network.oversample, " ", network.epochs.value_or(0), " ",
                  network.learning_rate.value_or(0));
  if (!IsBackbone(options)) return text;
  return absl::StrCat(text, " ", network.input_size, " ",
                      network.weights.empty() ? "" : Sha256OfFile(network.weights).value_or(""));
}

}  // namespace

StudyRun::StudyRun(const Dataset& data, const Plan& plan, RecipeOptions options,
                   const fs::path& work, std::string_view context)
    : data_(data),
      plan_(plan),
      options_(std::move(options)),
      name_(Name(options_)),
      folder_(work / Sha256(absl::StrCat(context, " ", Settings(options_))).substr(0, 20)) {}

absl::StatusOr<std::unique_ptr<Learner>> StudyRun::MakeLearner() const {
  return FindRecipe(options_.recipe)->make(data_, options_);
}

absl::StatusOr<ModelFiles> StudyRun::PublishedFiles(Learner& learner) const {
  const fs::path folder = folder_ / "model";
  ModelFiles files;
  if (fs::exists(folder)) {
    for (const fs::path& file : fs::directory_iterator(folder)) {
      RB_ASSIGN_OR_RETURN(files[file.filename()], ReadFile(file));
    }
    return files;
  }
  Say(absl::StrCat("training ", name_));
  RB_ASSIGN_OR_RETURN(files, learner.Fit(plan_.published, Learner::Purpose::kPublish));
  Staging staging(folder_);
  RB_RETURN_IF_ERROR(MakeFolders(staging.path()));
  for (const auto& [name, bytes] : files) {
    RB_RETURN_IF_ERROR(WriteFile(staging.path() / name, bytes, /*overwrite=*/false));
  }
  RB_RETURN_IF_ERROR(staging.Commit(folder, /*overwrite=*/false));
  return files;
}

absl::Status StudyRun::RunRound(Learner& learner, size_t number, const fs::path& out) const {
  const Plan::Round& round = plan_.rounds[number];
  const bool folded = !plan_.split.hold_out;
  if (folded) {
    Say(absl::StrCat("training ", name_, ": fold ", number + 1, " of ", plan_.rounds.size()));
  }
  RB_ASSIGN_OR_RETURN(const ModelFiles files, folded
                                                  ? learner.Fit(round.rows, Learner::Purpose::kFold)
                                                  : PublishedFiles(learner));
  const Learner::Description description = learner.Describe();
  RB_ASSIGN_OR_RETURN(const auto model,
                      DecoderOn(options_.device)(description.kind, description.input, files));
  std::string bytes;
  for (const Augmentation perturbation : kPaperAugmentations) {
    RB_ASSIGN_OR_RETURN(const auto scores,
                        ScoreRows(*model, data_, round.scored, options_.threads, perturbation));
    bytes += AsBytes(scores);
  }
  return WriteFile(out, bytes, /*overwrite=*/true);
}

absl::StatusOr<ScoreSets> StudyRun::Scores() const {
  RB_RETURN_IF_ERROR(MakeFolders(folder_));
  std::unique_ptr<Learner> learner;
  ScoreSets all(kPaperAugmentations.size());
  for (size_t number = 0; number < plan_.rounds.size(); ++number) {
    const size_t rows = plan_.rounds[number].scored.size();
    if (rows == 0) continue;
    const fs::path file = folder_ / absl::StrCat("scores-", number, ".bin");
    if (!fs::exists(file)) {
      if (!learner) {
        RB_ASSIGN_OR_RETURN(learner, MakeLearner());
      }
      RB_RETURN_IF_ERROR(RunRound(*learner, number, file));
    }
    RB_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(file));
    const std::vector<float> scores = FromBytes<float>(bytes);
    if (scores.size() != all.size() * rows) {
      return Invalid(file.string(), ": it is damaged; delete it, and that fit is run again");
    }
    for (size_t i = 0; i < scores.size(); ++i) all[i / rows].push_back(scores[i]);
  }
  return all;
}

absl::StatusOr<Voter> StudyRun::Member() const {
  RB_ASSIGN_OR_RETURN(const auto learner, MakeLearner());
  RB_ASSIGN_OR_RETURN(ModelFiles files, PublishedFiles(*learner));
  const Learner::Description description = learner->Describe();
  return Voter{{name_, 0, description.kind, description.input, std::move(files)},
               description.tolerance};
}

}  // namespace rbserve
