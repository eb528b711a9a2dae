#include "trainer/report/evaluation.h"

#include <algorithm>

#include "common/base/files.h"
#include "common/base/status.h"
#include "common/model/forest/forest_model.h"
#include "trainer/learn/stored_model.h"

namespace rbserve {
namespace {

absl::Status FindOverlap(const Dataset& data, const StoredModel& stored, Evaluation& evaluation) {
  RB_ASSIGN_OR_RETURN(const std::vector<bool> seen, stored.SeenRows(data));
  evaluation.overlap = std::ranges::count(seen, true);
  if (evaluation.overlap == 0 && !stored.HasTrainingRecord()) {
    evaluation.warnings.push_back(absl::StrCat(
        evaluation.model, " was not trained on this file, but has no record of its frames, so ",
        "some may be shared"));
  }
  if (evaluation.overlap > 0)
    evaluation.warnings.push_back(OverlapMessage(evaluation, data.index()));
  return absl::OkStatus();
}

absl::StatusOr<Evaluation> ScoreSet(const Dataset& data, const StoredModel& loaded, int threads) {
  const VersionId& id = loaded.id;
  Evaluation evaluation{id.Text(), loaded.manifest.threshold().value(), loaded.model->input()};
  RB_RETURN_IF_ERROR(loaded.CheckPlanes(data.index()));
  if (evaluation.input.scaling == Scaling::kBraai && data.index().size < evaluation.input.size) {
    return Invalid(id.Text(), " would get the set's stamps of ", data.index().size,
                   " pixels in a corner of its input; build the set with --stamp-size ",
                   evaluation.input.size);
  }
  if (loaded.manifest.kind() == kForestKind) {
    RB_ASSIGN_OR_RETURN(evaluation.forest, ForestInFiles(loaded.files));
  }
  RB_RETURN_IF_ERROR(FindOverlap(data, loaded, evaluation));
  RB_ASSIGN_OR_RETURN(evaluation.scores, ScoreRows(*loaded.model, data, data.AllRows(), threads));
  if (const size_t unscored = std::ranges::count(evaluation.scores, kNoScore); unscored > 0) {
    evaluation.warnings.push_back(
        absl::StrCat(id.Text(), " gives no score to ", unscored,
                     " stamps that are constant or lack a centre; they count as called bogus"));
  }
  if (evaluation.input.size > data.index().size) {
    evaluation.warnings.push_back(absl::StrCat(id.Text(), " takes ", evaluation.input.size,
                                               " pixels a side, but the stamps have only ",
                                               data.index().size));
  }
  return evaluation;
}

}  // namespace

void Evaluation::Measure(const SetIndex& set, const Bootstrap& bootstrap) {
  const Ranking ranking(set.rows, scores);
  roc = ranking.Curve();
  figures = MeasureFigures(set, ranking, threshold, bootstrap);
}

std::string OverlapMessage(const Evaluation& evaluation, const SetIndex& set) {
  return absl::StrCat("the set overlaps the training data of ", evaluation.model, " in ",
                      evaluation.overlap, " of its ", set.rows.size(),
                      " rows, so its figures may be too good");
}

absl::StatusOr<std::vector<Evaluation>> Evaluate(const Dataset& data, const fs::path& registry,
                                                 const std::vector<std::string>& models,
                                                 std::optional<float> threshold,
                                                 const Bootstrap& bootstrap, Device device) {
  const std::vector<SetRow>& rows = data.index().rows;
  const size_t real = std::ranges::count(rows, true, &SetRow::real);
  if (real == 0 || real == rows.size()) {
    return Invalid("the set has ", real, " real and ", rows.size() - real,
                   " bogus rows, but the figures need both");
  }
  // Or the built-in model would stand in for one in a mistyped folder.
  if (!registry.empty()) RB_RETURN_IF_ERROR(ReadRegistryIndex(registry).status());
  std::vector<Evaluation> evaluations;
  for (const std::string& model : models) {
    RB_ASSIGN_OR_RETURN(const StoredModel stored, StoredModel::Find(registry, model, device));
    if (std::ranges::count(evaluations, stored.id.Text(), &Evaluation::model) > 0) continue;
    RB_ASSIGN_OR_RETURN(Evaluation evaluation, ScoreSet(data, stored, bootstrap.threads));
    evaluation.threshold = threshold.value_or(evaluation.threshold);
    evaluation.Measure(data.index(), bootstrap);
    evaluations.push_back(std::move(evaluation));
  }
  return evaluations;
}

}  // namespace rbserve
