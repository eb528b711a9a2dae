#include "trainer/learn/draft.h"

#include "absl/strings/escaping.h"
#include "absl/time/clock.h"
#include "common/base/bytes.h"
#include "common/base/checksum.h"
#include "common/base/status.h"
#include "common/cli/program.h"
#include "common/registry/manifest.h"
#include "common/registry/probes.h"
#include "trainer/learn/training_record.h"

namespace rbserve {
namespace {

constexpr const char* kSplitFile = "split.bin";
constexpr const char* kValidationFile = "validation.bin";

}  // namespace

Draft StartDraft(const Learner::Description& description, std::string_view recipe, uint64_t seed,
                 ModelFiles files) {
  Draft draft{.files = std::move(files)};
  v1::Manifest& manifest = draft.manifest;
  manifest.set_kind(description.kind);
  *manifest.mutable_input() = InputToManifest(description.input);
  manifest.mutable_probes()->set_tolerance(description.tolerance);
  v1::Manifest::Provenance& provenance = *manifest.mutable_provenance();
  provenance.set_program(Release());
  provenance.set_created(absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::Now(), absl::UTCTimeZone()));
  provenance.set_recipe(recipe);
  provenance.mutable_settings()->insert(description.settings.begin(), description.settings.end());
  provenance.set_seed(seed);
  return draft;
}

absl::Status RecordSets(const Dataset& data, Draft& draft) {
  auto& known = *draft.manifest.mutable_provenance()->mutable_sets();
  for (const auto& set : data.sets()) {
    RB_ASSIGN_OR_RETURN(const std::string checksum, Sha256OfFile(set->path()));
    if (NamesSet(draft.manifest, checksum)) continue;
    v1::Manifest::Provenance::TrainingSet& record = *known.Add();
    record.set_path(absl::CHexEscape(set->path().string()));
    record.set_rows(set->index().rows.size());
    record.set_sha256(checksum);
  }
  RB_ASSIGN_OR_RETURN(const std::string record, MakeTrainingRecord(data));
  draft.files[kTrainingRecordFile] = MergeTrainingRecords(draft.files[kTrainingRecordFile], record);
  return absl::OkStatus();
}

void InheritSets(const StoredModel& parent, Draft& draft) {
  v1::Manifest::Provenance& provenance = *draft.manifest.mutable_provenance();
  for (const auto& set : parent.manifest.provenance().sets()) {
    if (!NamesSet(draft.manifest, set.sha256())) *provenance.add_sets() = set;
  }
  if (!parent.HasTrainingRecord()) (*provenance.mutable_settings())[kPartialRecordSetting] = "yes";
  if (!parent.files.contains(kTrainingRecordFile)) return;
  std::string& record = draft.files[kTrainingRecordFile];
  record = MergeTrainingRecords(record, parent.files.at(kTrainingRecordFile));
}

void RecordPlan(const Plan& plan, Draft& draft) {
  const Split& split = plan.split;
  v1::Manifest::Split& record = *draft.manifest.mutable_split();
  record.set_method(split.hold_out ? "hold-out" : "cross-validation");
  record.set_group_parts(split.group_parts);
  record.set_region_parts(split.region_parts);
  record.set_train_rows(plan.published.training.size());
  draft.files[kSplitFile] = absl::StrCat(AsBytes(split.group_part), AsBytes(split.region_part));
  if (!plan.published.validation.empty()) {
    draft.files[kValidationFile] = AsBytes(plan.published.validation);
  }
}

void RecordJudgement(const Judgement& judgement, HeldOut rows, const std::vector<float>& scores,
                     Draft& draft) {
  *draft.manifest.mutable_threshold() = judgement.threshold;
  *draft.manifest.mutable_test() = judgement.figures[0];
  for (size_t i = 0; i < rows.size(); ++i) rows[i].score = scores[i];
  draft.files[kHeldOutFile] = AsBytes(rows);
}

ModelFiles WithoutRecords(ModelFiles files) {
  for (const char* name :
       {kProbesFile, kSplitFile, kValidationFile, kHeldOutFile, kTrainingRecordFile, kReportFile}) {
    files.erase(name);
  }
  return files;
}

}  // namespace rbserve
