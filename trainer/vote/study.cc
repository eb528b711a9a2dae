#include "trainer/vote/study.h"

#include <algorithm>
#include <set>

#include "common/base/checksum.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/cli/program.h"
#include "trainer/learn/draft.h"
#include "trainer/learn/recipes.h"
#include "trainer/learn/threshold_check.h"
#include "trainer/vote/study_run.h"
#include "trainer/vote/voting.h"

namespace rbserve {
namespace {

struct Entry {
  StudyRun run;
  ScoreSets scores;
};

// Which entries vote, and how much each counts.
struct Vote {
  std::vector<size_t> members;
  std::vector<double> weights;
};

// Each of `names` with the shared options, and a backbone once for each mode.
absl::StatusOr<std::vector<RecipeOptions>> InEachMode(const std::vector<std::string>& names,
                                                      const StudyOptions& options,
                                                      std::set<std::string>& backbones) {
  std::vector<RecipeOptions> models;
  for (const std::string& name : names) {
    RB_ASSIGN_OR_RETURN(const Recipe recipe, FindRecipe(name));
    for (const BackboneMode mode : options.modes) {
      RecipeOptions& model = models.emplace_back(options.train.settings);
      model.recipe = name;
      model.network.mode = mode;
      if (recipe.family != RecipeFamily::kBackbone) break;
      backbones.insert(name);
    }
  }
  return models;
}

// The models to compare with come first. Only the others have an augmentation.
absl::StatusOr<std::vector<RecipeOptions>> ListModels(const StudyOptions& options) {
  std::set<std::string> backbones;
  RB_ASSIGN_OR_RETURN(auto models, InEachMode(options.beside, options, backbones));
  RB_ASSIGN_OR_RETURN(auto grid, InEachMode(options.recipes, options, backbones));
  for (RecipeOptions& model : grid) {
    if (!FindRecipe(model.recipe)->IsNetwork()) {
      return Invalid(model.recipe, " takes no augmentation; give it to --beside");
    }
    for (const int batch_size : options.batch_sizes) {
      for (const Augmentation augmentation : options.augmentations) {
        model.network.batch_size = batch_size;
        model.network.augmentation = augmentation;
        models.push_back(model);
      }
    }
  }
  if (!options.train.settings.network.weights.empty() && backbones.size() != 1) {
    return Invalid("--weights is for one backbone, and the study has ", backbones.size());
  }
  return models;
}

std::vector<Ballots> BallotsOf(const std::vector<Entry>& entries,
                               const std::vector<size_t>& members) {
  std::vector<Ballots> all(kPaperAugmentations.size());
  for (size_t i = 0; i < all.size(); ++i) {
    for (const size_t member : members) all[i].push_back(entries[member].scores[i]);
  }
  return all;
}

// Each augmentation's best model is the best on stamps that are perturbed in that way. The weights
// are fitted on every perturbation at once.
Vote Elect(const std::vector<Entry>& entries, const HeldOut& rows, const RowList& validation,
           bool weighted) {
  std::map<Augmentation, std::pair<double, size_t>> best;
  for (size_t i = 0; i < entries.size(); ++i) {
    const std::optional<Augmentation> own = entries[i].run.options().network.augmentation;
    if (!own) continue;
    const size_t perturbation = *own == Augmentation::kStandard ? 0 : static_cast<size_t>(*own);
    const std::pair loss{CrossEntropy(entries[i].scores[perturbation], rows, validation), i};
    const auto [entry, is_new] = best.emplace(*own, loss);
    entry->second = std::min(entry->second, loss);
  }
  Vote vote;
  for (const auto& [augmentation, winner] : best) vote.members.push_back(winner.second);
  vote.weights = weighted ? FitWeights(BallotsOf(entries, vote.members), rows, validation)
                          : EqualWeights(vote.members.size());
  return vote;
}

ScoreSets Count(const std::vector<Entry>& entries, const Vote& vote) {
  ScoreSets scores;
  for (const Ballots& ballots : BallotsOf(entries, vote.members)) {
    scores.push_back(WeightedMean(ballots, vote.weights));
  }
  return scores;
}

absl::Status AddEnsemble(const Dataset& data, const Plan& plan, const std::vector<Entry>& entries,
                         const TrainOptions& options, bool weighted, Study& study) {
  const HeldOut& rows = plan.held_out;
  RB_ASSIGN_OR_RETURN(const Judgement judgement,
                      Judge(rows, options.fpr, [&](const RowList& validation) {
                        return Count(entries, Elect(entries, rows, validation, weighted));
                      }));
  const Vote vote = Elect(entries, rows, Validating(rows), weighted);
  std::vector<Voter> members;
  std::string identity = absl::StrCat(options.fpr);
  for (size_t i = 0; i < vote.members.size(); ++i) {
    const StudyRun& run = entries[vote.members[i]].run;
    RB_ASSIGN_OR_RETURN(members.emplace_back(), run.Member());
    members.back().member.weight = vote.weights[i];
    if (weighted) study.results[vote.members[i]].weight = vote.weights[i];
    absl::StrAppend(&identity, " ", run.key());
  }
  Draft& draft = weighted ? study.weighted : study.soft;
  RB_ASSIGN_OR_RETURN(draft, StartEnsembleDraft(std::move(members), weighted ? "fitted" : "soft",
                                                options.settings.seed));
  (*draft.manifest.mutable_provenance()->mutable_settings())[kStudySetting] = Sha256(identity);
  RB_RETURN_IF_ERROR(RecordSets(data, draft));
  RecordPlan(plan, draft);
  RecordJudgement(judgement, rows, Count(entries, vote)[0], draft);
  RB_RETURN_IF_ERROR(CheckThresholdFits(data, plan, draft, options.settings));
  study.results.push_back({weighted ? "weighted vote" : "soft vote", judgement.figures});
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Study> RunStudy(const Dataset& data, const StudyOptions& options) {
  RB_ASSIGN_OR_RETURN(const std::vector<RecipeOptions> models, ListModels(options));
  const double fpr = options.train.fpr;
  const uint64_t seed = options.train.settings.seed;
  RB_ASSIGN_OR_RETURN(const Split split, MakeSplit(data.index(), fpr, seed, FitCost::kHigh));
  RB_ASSIGN_OR_RETURN(const Plan plan, MakePlan(data, split, /*validates=*/true, seed));
  RB_ASSIGN_OR_RETURN(const Plan forest_plan, MakePlan(data, split, /*validates=*/false, seed));
  std::string context = absl::StrCat(Release(), " ", seed, " ", std::min(fpr, 0.01));
  for (const auto& set : data.sets()) {
    RB_ASSIGN_OR_RETURN(const std::string checksum, Sha256OfFile(set->path()));
    context += checksum;
  }

  std::vector<Entry> entries;
  for (const RecipeOptions& model : models) {
    StudyRun run(data, FindRecipe(model.recipe)->IsNetwork() ? plan : forest_plan, model,
                 options.work, context);
    const auto same = [&](const Entry& entry) { return entry.run.key() == run.key(); };
    if (std::ranges::none_of(entries, same)) entries.push_back({std::move(run)});
  }
  // A backbone whose weights cannot be had should stop the study now, and not hours into it.
  for (std::set<std::string> tried; const Entry& entry : entries) {
    if (!tried.insert(entry.run.options().recipe).second) continue;
    RB_RETURN_IF_ERROR(About(entry.run.options().recipe, entry.run.MakeLearner().status()));
  }

  Study study;
  for (Entry& entry : entries) {
    Say(absl::StrCat("model ", study.results.size() + 1, " of ", entries.size(), ": ",
                     entry.run.name()));
    RB_ASSIGN_OR_RETURN(entry.scores, About(entry.run.name(), entry.run.Scores()));
    RB_ASSIGN_OR_RETURN(const Judgement judgement,
                        Judge(plan.held_out, fpr, [&](const RowList&) { return entry.scores; }));
    study.results.push_back({entry.run.name(), judgement.figures});
  }
  for (const bool weighted : {false, true}) {
    RB_RETURN_IF_ERROR(AddEnsemble(data, plan, entries, options.train, weighted, study));
  }
  return study;
}

}  // namespace rbserve
