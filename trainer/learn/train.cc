#include "trainer/learn/train.h"

#include "common/base/parallel.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/kinds/kinds.h"
#include "trainer/learn/draft.h"
#include "trainer/learn/recipes.h"
#include "trainer/learn/score_rows.h"
#include "trainer/learn/threshold_check.h"

namespace rbserve {
namespace {

// From the stored form, just as the server would.
absl::StatusOr<std::vector<float>> ScoreHeldOut(const Dataset& data, const Plan& plan,
                                                Learner& learner, const ModelFiles& published,
                                                const RecipeOptions& settings) {
  const Learner::Description description = learner.Describe();
  std::vector<std::vector<float>> scores(plan.rounds.size());
  RB_RETURN_IF_ERROR(ParallelTry(scores.size(), learner.FitsAtOnce(), [&](size_t i) {
    ModelFiles files;
    if (plan.split.hold_out) {
      files = published;
    } else {
      Say(absl::StrCat("cross-validating: fold ", i + 1, " of ", scores.size()));
      RB_ASSIGN_OR_RETURN(files, learner.Fit(plan.rounds[i].rows, Learner::Purpose::kFold));
    }
    RB_ASSIGN_OR_RETURN(const auto model,
                        DecoderOn(settings.device)(description.kind, description.input, files));
    RB_ASSIGN_OR_RETURN(scores[i],
                        ScoreRows(*model, data, plan.rounds[i].scored, settings.threads));
    return absl::OkStatus();
  }));
  std::vector<float> all;
  for (const std::vector<float>& part : scores) all.insert(all.end(), part.begin(), part.end());
  return all;
}

}  // namespace

absl::StatusOr<Trained> Train(const Dataset& data, const TrainOptions& options) {
  const RecipeOptions& settings = options.settings;
  RB_ASSIGN_OR_RETURN(const Recipe recipe, RecipeFor(settings));
  RB_ASSIGN_OR_RETURN(Split split, MakeSplit(data.index(), options.fpr, settings.seed,
                                             recipe.IsNetwork() ? FitCost::kHigh : FitCost::kLow));
  RB_ASSIGN_OR_RETURN(const Plan plan, MakePlan(data, std::move(split), recipe.IsNetwork(),
                                                settings.seed, options.tests_every_row));
  RB_ASSIGN_OR_RETURN(const auto learner, recipe.make(data, settings));
  RB_ASSIGN_OR_RETURN(ModelFiles files, learner->Fit(plan.published, Learner::Purpose::kPublish));
  RB_ASSIGN_OR_RETURN(const auto scores, ScoreHeldOut(data, plan, *learner, files, settings));
  RB_ASSIGN_OR_RETURN(const Judgement judgement,
                      Judge(
                          plan.held_out, options.fpr,
                          [&](const RowList&) { return ScoreSets{scores}; }, options.most_missed));

  Draft draft = StartDraft(learner->Describe(), recipe.name, settings.seed, std::move(files));
  RB_RETURN_IF_ERROR(RecordSets(data, draft));
  if (settings.from != nullptr) InheritSets(*settings.from, draft);
  RecordPlan(plan, draft);
  RecordJudgement(judgement, plan.held_out, scores, draft);
  if (recipe.IsNetwork()) RB_RETURN_IF_ERROR(CheckThresholdFits(data, plan, draft, settings));
  RowList scored;
  for (const Plan::Round& round : plan.rounds) {
    scored.insert(scored.end(), round.scored.begin(), round.scored.end());
  }
  return Trained{std::move(draft), std::move(scored)};
}

}  // namespace rbserve
