#include "trainer/adapt/auto.h"

#include <algorithm>

#include "common/base/bytes.h"
#include "common/base/staging.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/model/score.h"
#include "trainer/adapt/calibrate.h"
#include "trainer/adapt/fine_tune.h"
#include "trainer/learn/draft.h"
#include "trainer/report/report_page.h"
#include "trainer/report/summary.h"

namespace rbserve {
namespace {

// Fewer would set a threshold that is worse than the one the model came with.
constexpr size_t kFewestBogus = 50;
// From this score on, a detection that roughly fits the PSF is not taken for bogus.
constexpr float kSure = 0.8F;

// What a contender would publish, and its scores of the rows that neither trained on.
struct Contender {
  Draft draft;
  Evaluation evaluation;
};

// Lower is better: the misses at `fpr`, and then the misses over the whole curve.
std::pair<double, double> Shortfall(const Contender& one, double fpr) {
  return {-PointAtFpr(one.evaluation.roc, fpr).real, -one.draft.manifest.test().auc()};
}

// The first model, with a threshold from the very rows that set the fine-tuned one's.
absl::StatusOr<Contender> Untuned(const StoredModel& from, const Dataset& data,
                                  const Dataset& tests, const HeldOut& rows,
                                  const TrainOptions& options) {
  RB_ASSIGN_OR_RETURN(const InputSpec input, from.InputFor(data.index()));
  RB_ASSIGN_OR_RETURN(std::vector<float> scores,
                      ScoreRows(*from.model, tests, tests.AllRows(), options.settings.threads));
  RB_ASSIGN_OR_RETURN(const Judgement judgement,
                      Judge(
                          rows, options.fpr, [&](const RowList&) { return ScoreSets{scores}; },
                          options.most_missed));
  Draft draft = Republished(from, input, "calibrate");
  RB_RETURN_IF_ERROR(RecordSets(data, draft));
  RecordJudgement(judgement, rows, scores, draft);
  return Contender{std::move(draft), {.model = from.id.Text(), .scores = std::move(scores)}};
}

absl::Status Contest(const StoredModel& from, Dataset& data, const TrainOptions& options,
                     const fs::path& scratch, AutoResult& result) {
  RB_ASSIGN_OR_RETURN(Trained trained, FineTune(from, data, options, scratch));
  const HeldOut rows = FromBytes<HeldOutRow>(trained.draft.files.at(kHeldOutFile));
  RB_ASSIGN_OR_RETURN(Contender before,
                      Untuned(from, data, data.Subset(trained.held_out), rows, options));
  Contender after{std::move(trained.draft), {.model = "fine-tuned"}};

  const std::vector<float> first_scores = std::exchange(before.evaluation.scores, {});
  RowList tested;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (!rows[i].tests) continue;
    tested.push_back(trained.held_out[i]);
    before.evaluation.scores.push_back(first_scores[i]);
    after.evaluation.scores.push_back(rows[i].score);
  }
  const Dataset tests = data.Subset(tested);
  for (Contender* one : {&before, &after}) {
    one->evaluation.threshold = one->draft.manifest.threshold().value();
    one->evaluation.Measure(tests.index(),
                            {.seed = options.settings.seed, .threads = options.settings.threads});
  }
  result.fine_tuned = Shortfall(after, options.fpr) < Shortfall(before, options.fpr);
  result.draft = std::move((result.fine_tuned ? after : before).draft);
  const std::vector<Evaluation> both = {before.evaluation, after.evaluation};
  result.comparison = SummaryTable(tests.index(), both);
  RB_ASSIGN_OR_RETURN(result.draft.files[kReportFile],
                      ReportPage("held-out injections and detections", tests, both));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<InjectReport> InjectFor(const StoredModel& from, const AutoOptions& adapt) {
  InjectOptions options = adapt.inject;
  options.seed = adapt.train.settings.seed;
  options.threads = adapt.train.settings.threads;
  options.set.stamp_size = std::max(options.set.stamp_size, from.model->input().size | 1);
  options.set.max_per_class = 25'000;
  options.least_in_all = 4000;
  options.most_in_all = 30'000;
  options.marginal = true;
  // Fainter ones are found only on a residual, and the rehearsal has hosts of every kind.
  options.sources = {.snr = {8, 1000}, .hosted = 0.15};
  options.looks_real = [&](const Candidate& stamps) {
    const auto scored = ScoreCandidates(*from.model, 1, [&](size_t) { return stamps; });
    return scored[0].ok() && scored[0]->score >= kSure;
  };
  return BuildInjectionSet(options);
}

absl::StatusOr<AutoResult> Adapt(const StoredModel& from, AutoOptions options,
                                 const fs::path& scratch) {
  RB_RETURN_IF_ERROR(from.CheckTunable());
  const Staging folder(scratch);
  std::string& path = options.inject.set.out;
  const bool temporary = path.empty();
  if (temporary) path = folder.path() / "injections.fits";
  AutoResult result;
  RB_ASSIGN_OR_RETURN(result.injected, InjectFor(from, options));
  RB_ASSIGN_OR_RETURN(Dataset data, Dataset::Open({path}));

  const size_t bogus = std::ranges::count_if(
      data.index().rows, [](const SetRow& row) { return !row.real && !row.OnlyTrains(); });
  if (bogus < kFewestBogus) {
    Say(absl::StrCat(
        "the differences hold only ", bogus, " bogus detections over the threshold, and ",
        kFewestBogus,
        " are needed, so there is no fine-tuning and no report; more frames would give them"));
    result.draft = Republished(from, from.model->input(), "copy");
    return result;
  }
  // On the ordinary detections alone, two good models differ by a few rows, and by chance.
  options.train.tests_every_row = true;
  RB_RETURN_IF_ERROR(Contest(from, data, options.train, scratch, result));
  for (auto& set : *result.draft.manifest.mutable_provenance()->mutable_sets()) {
    if (temporary && set.path().find(folder.path().parent_path().filename()) != std::string::npos) {
      set.set_path("injections");
    }
  }
  return result;
}

}  // namespace rbserve
