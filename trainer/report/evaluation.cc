#include "trainer/report/evaluation.h"

#include <algorithm>

#include "common/base/checksum.h"
#include "common/base/files.h"
#include "common/base/status.h"
#include "common/model/forest/forest_model.h"
#include "common/model/kinds.h"
#include "common/registry/index.h"
#include "common/registry/version.h"
#include "trainer/learn/training_record.h"

namespace rbserve {
namespace {

absl::Status CheckPlanes(const InputSpec& input, const SetIndex& index) {
  for (const Plane plane : input.planes) {
    if (std::ranges::count(index.planes, plane) > 0) continue;
    return Invalid("it needs a ", PlaneName(plane), " plane, and the set has none");
  }
  return absl::OkStatus();
}

absl::Status FindOverlap(const Dataset& data, const v1::Manifest& manifest, const ModelFiles& files,
                         Evaluation& evaluation) {
  if (const auto record = files.find(kTrainingRecordFile); record != files.end()) {
    RB_ASSIGN_OR_RETURN(evaluation.overlap, CountRowsInRecord(data, record->second));
  } else {
    for (const auto& set : data.sets()) {
      RB_ASSIGN_OR_RETURN(const std::string checksum, Sha256OfFile(set->path()));
      const auto same = [&](const auto& trained_on) { return trained_on.sha256() == checksum; };
      if (std::ranges::any_of(manifest.provenance().sets(), same)) {
        evaluation.overlap += set->index().rows.size();
      }
    }
    if (evaluation.overlap == 0) {
      evaluation.warnings.push_back(absl::StrCat(
          evaluation.model, " was not trained on this file, but has no record of its frames, so ",
          "some may be shared"));
    }
  }
  if (evaluation.overlap > 0) {
    evaluation.warnings.push_back(absl::StrCat(
        "the set overlaps the training data of ", evaluation.model, " in ", evaluation.overlap,
        " of its ", data.index().rows.size(), " rows, so those figures may be too good"));
  }
  return absl::OkStatus();
}

absl::StatusOr<Evaluation> ScoreSet(const Dataset& data, const fs::path& registry,
                                    const VersionId& id, int threads) {
  ModelFiles files;
  const auto keep_files = [&](std::string_view kind, const InputSpec& input,
                              const ModelFiles& read) {
    files = read;
    return DecodeModel(kind, input, read);
  };
  RB_ASSIGN_OR_RETURN(const LoadedVersion loaded, LoadVersion(id.Folder(registry), keep_files));
  Evaluation evaluation{id.Text(), loaded.manifest.threshold().value(), loaded.model->input()};
  RB_RETURN_IF_ERROR(About(id.Text(), CheckPlanes(evaluation.input, data.index())));
  if (loaded.manifest.kind() == kForestKind) {
    RB_ASSIGN_OR_RETURN(evaluation.forest, ForestInFiles(files));
  }
  RB_RETURN_IF_ERROR(FindOverlap(data, loaded.manifest, files, evaluation));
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

absl::StatusOr<std::vector<Evaluation>> Evaluate(const Dataset& data, const fs::path& registry,
                                                 const std::vector<std::string>& models,
                                                 std::optional<float> threshold,
                                                 const Bootstrap& bootstrap) {
  const std::vector<SetRow>& rows = data.index().rows;
  const size_t real = std::ranges::count(rows, true, &SetRow::real);
  if (real == 0 || real == rows.size()) {
    return Invalid("the set has ", real, " real and ", rows.size() - real,
                   " bogus rows, but the figures need both");
  }
  RB_ASSIGN_OR_RETURN(const RegistryIndex index, ReadRegistryIndex(registry));
  std::vector<VersionId> ids;
  for (const std::string& model : models) {
    RB_ASSIGN_OR_RETURN(const VersionId id, Resolve(index, model));
    if (std::ranges::count(ids, id) == 0) ids.push_back(id);
  }
  std::vector<Evaluation> evaluations;
  for (const VersionId& id : ids) {
    RB_ASSIGN_OR_RETURN(Evaluation evaluation, ScoreSet(data, registry, id, bootstrap.threads));
    evaluation.threshold = threshold.value_or(evaluation.threshold);
    const Ranking ranking(rows, evaluation.scores);
    evaluation.roc = ranking.Curve();
    evaluation.figures = MeasureFigures(data.index(), ranking, evaluation.threshold, bootstrap);
    evaluations.push_back(std::move(evaluation));
  }
  return evaluations;
}

}  // namespace rbserve
