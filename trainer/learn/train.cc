#include "trainer/learn/train.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/time/clock.h"
#include "common/base/bytes.h"
#include "common/base/checksum.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/cli/program.h"
#include "common/model/kinds.h"
#include "common/registry/manifest.h"
#include "trainer/learn/forest_learner.h"
#include "trainer/learn/metrics.h"
#include "trainer/learn/score_rows.h"
#include "trainer/learn/split.h"
#include "trainer/learn/training_record.h"

namespace rbserve {
namespace {

struct Recipe {
  std::string_view name;
  absl::StatusOr<std::unique_ptr<Learner>> (*make)(const Dataset&, const RecipeOptions&);
};

constexpr std::array kRecipes = {Recipe{"forest", MakeForestLearner}};

// From the stored form, just as the server would.
absl::StatusOr<ScoresByClass> ScoreHeldOut(const Learner& learner, const ModelFiles& files,
                                           const Dataset& data, RowList rows, int threads) {
  std::erase_if(rows, [&](uint32_t row) { return data.index().rows[row].OnlyTrains(); });
  const Learner::Description description = learner.Describe();
  RB_ASSIGN_OR_RETURN(const auto model, DecodeModel(description.kind, description.input, files));
  RB_ASSIGN_OR_RETURN(const std::vector<float> scores, ScoreRows(*model, data, rows, threads));
  ScoresByClass by_class;
  for (size_t i = 0; i < rows.size(); ++i) by_class.Add(data.index().rows[rows[i]].real, scores[i]);
  return by_class;
}

// Rows that are judged at a threshold which other rows set.
struct Trial {
  ScoresByClass validation;
  ScoresByClass test;
};

struct Measurements {
  ScoresByClass validation;  // Sets the published threshold.
  std::vector<Trial> trials;
};

absl::StatusOr<Measurements> MeasureHoldOut(const Learner& learner, const ModelFiles& files,
                                            const Dataset& data, const Split& split, int threads) {
  Trial trial;
  RB_ASSIGN_OR_RETURN(trial.validation,
                      ScoreHeldOut(learner, files, data, split.HeldOut(split.folds[0]), threads));
  RB_ASSIGN_OR_RETURN(trial.test,
                      ScoreHeldOut(learner, files, data, split.HeldOut(split.folds[1]), threads));
  return Measurements{trial.validation, {trial}};
}

absl::StatusOr<Measurements> CrossValidate(const Learner& learner, const Dataset& data,
                                           const Split& split, int threads) {
  Measurements measured{.trials =
                            std::vector<Trial>(std::max(split.group_parts, split.region_parts))};
  Progress progress("cross-validating", split.folds.size());
  for (const Split::Fold fold : split.folds) {
    RB_ASSIGN_OR_RETURN(const ModelFiles files,
                        learner.Fit(split.TrainingRows({fold}), Learner::Purpose::kFold));
    RB_ASSIGN_OR_RETURN(const ScoresByClass scores,
                        ScoreHeldOut(learner, files, data, split.HeldOut(fold), threads));
    measured.validation.Add(scores);
    const size_t own = split.group_parts > 0 ? fold.group_part : fold.region_part;
    for (size_t i = 0; i < measured.trials.size(); ++i) {
      (i == own ? measured.trials[i].test : measured.trials[i].validation).Add(scores);
    }
    progress.Advance();
  }
  return measured;
}

absl::Status RecordFigures(const Measurements& measured, double fpr, v1::Manifest& manifest) {
  ScoresByClass test;
  double found = 0;
  double false_positives = 0;
  for (const Trial& trial : measured.trials) {
    if (trial.validation.bogus.empty()) return Invalid("no held-out bogus row can set a threshold");
    const float threshold = ThresholdForFpr(trial.validation.bogus, fpr);
    found += CountCalledReal(trial.test.real, threshold);
    false_positives += CountCalledReal(trial.test.bogus, threshold);
    test.Add(trial.test);
  }
  if (test.real.empty() || test.bogus.empty()) return Invalid("a class has no held-out row");
  v1::Manifest::Figures& figures = *manifest.mutable_test();
  figures.set_real_rows(test.real.size());
  figures.set_bogus_rows(test.bogus.size());
  figures.set_auc(Auc(test));
  figures.set_missed_at_1_percent(MissedAtFpr(test, 0.01));
  figures.set_missed_at_threshold(1 - found / test.real.size());
  figures.set_false_positives_at_threshold(false_positives / test.bogus.size());

  v1::Manifest::Threshold& threshold = *manifest.mutable_threshold();
  threshold.set_value(ThresholdForFpr(measured.validation.bogus, fpr));
  threshold.set_target_fpr(fpr);
  threshold.set_bogus_rows(measured.validation.bogus.size());
  threshold.set_false_positives(CountCalledReal(measured.validation.bogus, threshold.value()));
  return absl::OkStatus();
}

void RecordSplit(const Split& split, size_t train_rows, Draft& draft) {
  v1::Manifest::Split& record = *draft.manifest.mutable_split();
  record.set_method(split.hold_out ? "hold-out" : "cross-validation");
  record.set_group_parts(split.group_parts);
  record.set_region_parts(split.region_parts);
  record.set_train_rows(train_rows);
  draft.files["split.bin"] = absl::StrCat(AsBytes(split.group_part), AsBytes(split.region_part));
}

absl::Status RecordOrigin(const Learner::Description& description, const Dataset& data,
                          const TrainOptions& options, v1::Manifest& manifest) {
  manifest.set_kind(description.kind);
  *manifest.mutable_input() = InputToManifest(description.input);
  manifest.mutable_probes()->set_tolerance(description.tolerance);
  v1::Manifest::Provenance& provenance = *manifest.mutable_provenance();
  provenance.set_program(Release());
  provenance.set_created(absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::Now(), absl::UTCTimeZone()));
  provenance.set_recipe(options.recipe);
  provenance.mutable_settings()->insert(description.settings.begin(), description.settings.end());
  provenance.set_seed(options.settings.seed);
  for (const auto& set : data.sets()) {
    v1::Manifest::Provenance::TrainingSet& record = *provenance.add_sets();
    record.set_path(absl::CHexEscape(set->path().string()));
    record.set_rows(set->index().rows.size());
    RB_ASSIGN_OR_RETURN(*record.mutable_sha256(), Sha256OfFile(set->path()));
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<std::string> RecipeNames() {
  std::vector<std::string> names(kRecipes.size());
  std::ranges::transform(kRecipes, names.begin(), &Recipe::name);
  return names;
}

absl::StatusOr<Draft> Train(const Dataset& data, const TrainOptions& options) {
  const auto recipe = std::ranges::find(kRecipes, options.recipe, &Recipe::name);
  if (recipe == kRecipes.end()) return Invalid("there is no recipe ", options.recipe);
  RB_ASSIGN_OR_RETURN(const Split split,
                      MakeSplit(data.index(), options.fpr, options.settings.seed));
  RB_ASSIGN_OR_RETURN(const auto learner, recipe->make(data, options.settings));

  Draft draft;
  RB_RETURN_IF_ERROR(RecordOrigin(learner->Describe(), data, options, draft.manifest));
  const RowList rows =
      split.TrainingRows(split.hold_out ? split.folds : std::vector<Split::Fold>());
  RB_ASSIGN_OR_RETURN(draft.files, learner->Fit(rows, Learner::Purpose::kPublish));
  const int threads = options.settings.threads;
  RB_ASSIGN_OR_RETURN(const Measurements measured,
                      split.hold_out ? MeasureHoldOut(*learner, draft.files, data, split, threads)
                                     : CrossValidate(*learner, data, split, threads));
  RB_RETURN_IF_ERROR(RecordFigures(measured, options.fpr, draft.manifest));
  RecordSplit(split, rows.size(), draft);
  RB_ASSIGN_OR_RETURN(draft.files[kTrainingRecordFile], MakeTrainingRecord(data));
  return draft;
}

}  // namespace rbserve
