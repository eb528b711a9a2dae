#include "trainer/watch/trial.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "common/base/status.h"
#include "trainer/learn/metrics.h"
#include "trainer/learn/score_rows.h"

namespace rbserve {
namespace {

constexpr size_t kFewestRows = 100;
constexpr size_t kFewestDetections = 30;
// Two thresholds trade one error for the other, so neither rate need be the lower. But one that is
// the higher must not be more than this many times what was asked for.
constexpr double kLeeway = 3;

std::string Percent(double share) { return absl::StrFormat("%.2f%%", 100 * share); }

absl::StatusOr<Dataset> UnseenBy(const Dataset& data, const StoredModel& one,
                                 const StoredModel& other) {
  RB_ASSIGN_OR_RETURN(const std::vector<bool> seen_by_one, one.SeenRows(data));
  RB_ASSIGN_OR_RETURN(const std::vector<bool> seen_by_other, other.SeenRows(data));
  RowList rows = data.AllRows();
  std::erase_if(rows, [&](uint32_t row) { return seen_by_one[row] || seen_by_other[row]; });
  return data.Subset(rows);
}

absl::StatusOr<Showing> Show(const StoredModel& model, const Dataset& data,
                             const TrainOptions& options) {
  RB_ASSIGN_OR_RETURN(const std::vector<float> scores,
                      ScoreRows(*model.model, data, data.AllRows(), options.settings.threads));
  ScoresByClass all;
  std::vector<float> detections;
  for (size_t i = 0; i < scores.size(); ++i) {
    const SetRow& row = data.index().rows[i];
    all.Add(row.real, scores[i]);
    if (!row.real && !row.OnlyTrains()) detections.push_back(scores[i]);
  }
  const auto called_real = [&](const std::vector<float>& some) {
    return 1.0 * CountCalledReal(some, model.manifest.threshold().value()) / some.size();
  };
  return Showing{MissedAtFpr(all, options.fpr), 1 - called_real(all.real), called_real(detections)};
}

}  // namespace

absl::Status CheckNoWorse(const Showing& challenger, const Showing& stable,
                          const TrainOptions& options) {
  if (challenger.missed_at_fpr > stable.missed_at_fpr) {
    return Invalid("it misses more at the same rate of false positives");
  }
  if (challenger.missed >= stable.missed && challenger.false_positives > stable.false_positives) {
    return Invalid("its threshold passes more detections, and misses no fewer");
  }
  if (challenger.missed > stable.missed && challenger.false_positives >= stable.false_positives) {
    return Invalid("its threshold misses more, and passes no fewer detections");
  }
  if (challenger.missed > std::max(stable.missed, kLeeway * options.most_missed)) {
    return Invalid("its threshold misses too many");
  }
  if (challenger.false_positives > std::max(stable.false_positives, kLeeway * options.fpr)) {
    return Invalid("its threshold passes too many detections");
  }
  return absl::OkStatus();
}

absl::StatusOr<Trial> RunTrial(const StoredModel& challenger, const StoredModel& stable,
                               const Dataset& set, const TrainOptions& options) {
  RB_ASSIGN_OR_RETURN(const Dataset data, UnseenBy(set, challenger, stable));
  const std::vector<SetRow>& all = data.index().rows;
  const size_t real = std::ranges::count(all, true, &SetRow::real);
  const size_t bogus = all.size() - real;
  const size_t detections = bogus - std::ranges::count_if(all, &SetRow::OnlyTrains);
  const std::string rows = absl::StrCat(real, " injections and ", bogus, " bogus rows, ",
                                        detections, " of them ordinary detections");
  if (std::min(real, bogus) < kFewestRows || detections < kFewestDetections) {
    return Invalid("too little is new to both: ", rows);
  }

  Trial trial{absl::StrCat("compared on       ", rows, "\n")};
  const auto show = [&](const StoredModel& model) -> absl::StatusOr<Showing> {
    RB_ASSIGN_OR_RETURN(const Showing showing, Show(model, data, options));
    absl::StrAppendFormat(&trial.account,
                          "%-17s %s missed at %g%% false positives; at its threshold, %s missed "
                          "and %s false positives\n",
                          model.id.Text(), Percent(showing.missed_at_fpr), 100 * options.fpr,
                          Percent(showing.missed), Percent(showing.false_positives));
    return showing;
  };
  RB_ASSIGN_OR_RETURN(const Showing before, show(stable));
  RB_ASSIGN_OR_RETURN(const Showing after, show(challenger));
  trial.no_worse = CheckNoWorse(after, before, options);
  return trial;
}

}  // namespace rbserve
