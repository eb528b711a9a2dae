// One model of a study. Each fit's result is on disk as soon as it ends, and is never made again.
#pragma once

#include <filesystem>
#include <memory>

#include "trainer/learn/plan.h"
#include "trainer/learn/recipe_options.h"
#include "trainer/vote/ensemble.h"

namespace rbserve {

class StudyRun {
 public:
  // Its files go in a folder of `work` that is named for `context` and `options`. `context` must
  // change with whatever else decides the result. `data` and `plan` outlive the run.
  StudyRun(const Dataset& data, const Plan& plan, RecipeOptions options,
           const std::filesystem::path& work, std::string_view context);

  const RecipeOptions& options() const { return options_; }
  // Such as "resnet50 transfer, batch 32, noise".
  const std::string& name() const { return name_; }
  std::string key() const { return folder_.filename(); }

  // The held-out rows' scores under each of kPaperAugmentations.
  absl::StatusOr<ScoreSets> Scores() const;

  // The model to publish, with no weight yet.
  absl::StatusOr<Voter> Member() const;

  absl::StatusOr<std::unique_ptr<Learner>> MakeLearner() const;

 private:
  absl::StatusOr<ModelFiles> PublishedFiles(Learner& learner) const;
  absl::Status RunRound(Learner& learner, size_t number, const std::filesystem::path& out) const;

  const Dataset& data_;
  const Plan& plan_;
  RecipeOptions options_;
  std::string name_;
  std::filesystem::path folder_;
};

}  // namespace rbserve
