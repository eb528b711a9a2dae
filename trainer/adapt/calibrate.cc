#include "trainer/adapt/calibrate.h"

#include "common/base/status.h"
#include "trainer/learn/draft.h"
#include "trainer/learn/score_rows.h"
#include "trainer/vote/common_rows.h"

namespace rbserve {
namespace {

constexpr size_t kFewestRows = 20;

}  // namespace

Draft Republished(const StoredModel& model, const InputSpec& input, std::string_view recipe) {
  const v1::Manifest& manifest = model.manifest;
  Draft draft =
      StartDraft({manifest.kind(), input, model.AsOrigin(), manifest.probes().tolerance()}, recipe,
                 manifest.provenance().seed(), WithoutRecords(model.files));
  *draft.manifest.mutable_threshold() = manifest.threshold();
  if (const auto& settings = manifest.provenance().settings();
      settings.contains(kSimulatedSetting)) {
    (*draft.manifest.mutable_provenance()->mutable_settings())[kSimulatedSetting] =
        settings.at(kSimulatedSetting);
  }
  InheritSets(model, draft);
  return draft;
}

absl::StatusOr<Draft> Calibrate(const StoredModel& model, const Dataset& data, double fpr,
                                int threads) {
  RB_ASSIGN_OR_RETURN(const InputSpec input, model.InputFor(data.index()));
  RB_ASSIGN_OR_RETURN(CommonRows common, RowsOfSet({&model, 1}, data, threads));
  const std::vector<float>& scores = common.scores[0];
  std::vector<float> bogus;
  for (size_t i = 0; i < scores.size(); ++i) {
    HeldOutRow& row = common.rows[i];
    // A stamp that gets no score says nothing of where the threshold lies.
    if (scores[i] == kNoScore) row.validates = false;
    if (row.validates && !row.real) bogus.push_back(scores[i]);
  }
  if (bogus.size() < kFewestRows) {
    return Invalid("only ", bogus.size(), " bogus rows can set the threshold, and it needs ",
                   kFewestRows, "; rows that ", model.id.Text(), " trained on do not count");
  }
  Draft draft = Republished(model, input, "calibrate");
  RB_RETURN_IF_ERROR(RecordSets(data, draft));
  RB_ASSIGN_OR_RETURN(*draft.manifest.mutable_threshold(), SetThreshold({.bogus = bogus}, fpr));
  const absl::StatusOr<Judgement> judgement =
      Judge(common.rows, fpr, [&](const RowList&) { return ScoreSets{scores}; });
  if (judgement.ok()) RecordJudgement(*judgement, common.rows, scores, draft);
  return draft;
}

}  // namespace rbserve
