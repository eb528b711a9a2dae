#include "trainer/vote/ensemble.h"

#include <algorithm>
#include <numeric>

#include "common/base/status.h"
#include "trainer/learn/draft.h"
#include "trainer/vote/common_rows.h"
#include "trainer/vote/voting.h"

namespace rbserve {
namespace {

constexpr size_t kFewestRows = 20;

absl::StatusOr<std::vector<double>> GivenWeights(std::vector<double> weights, size_t members) {
  if (weights.empty()) return EqualWeights(members);
  if (weights.size() != members) {
    return Invalid("there are ", members, " models but ", weights.size(), " weights");
  }
  if (!(std::reduce(weights.begin(), weights.end()) > 0)) return Invalid("every weight is 0");
  return SummingToOne(std::move(weights));
}

absl::Status CheckEnough(const HeldOut& rows) {
  for (const auto role : {&HeldOutRow::validates, &HeldOutRow::tests}) {
    std::array<size_t, 2> counts{};
    for (const HeldOutRow& row : rows) counts[row.real != 0] += row.*role;
    if (std::ranges::min(counts) >= kFewestRows) continue;
    return Invalid("only ", counts[1], " real and ", counts[0], " bogus rows of the set can ",
                   role == &HeldOutRow::tests ? "test" : "validate", " the ensemble, and it needs ",
                   kFewestRows, " of each; rows that a member trained on do not count");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Draft> StartEnsembleDraft(std::vector<Voter> members, std::string_view voting,
                                         uint64_t seed) {
  Learner::Description description{.kind = std::string(kEnsembleKind),
                                   .settings = {{"voting", std::string(voting)}}};
  std::vector<EnsembleMember> voters;
  for (auto& [member, tolerance] : members) {
    if (member.weight == 0) continue;
    description.tolerance += member.weight * tolerance;
    voters.push_back(std::move(member));
  }
  description.input = EnsembleInput(voters);
  RB_ASSIGN_OR_RETURN(ModelFiles files, EncodeEnsembleModel(std::move(voters)));
  return StartDraft(description, "ensemble", seed, std::move(files));
}

absl::StatusOr<Ensemble> MakeEnsemble(std::vector<StoredModel> members, const Dataset* data,
                                      const EnsembleOptions& options) {
  RB_ASSIGN_OR_RETURN(const auto all_given, GivenWeights(options.weights, members.size()));
  Ensemble ensemble;
  for (size_t i = 0; i < members.size(); ++i) ensemble.weights[members[i].id] = all_given[i];
  // Neither a member with no vote nor the order of the others may change the result.
  std::erase_if(members, [&](const StoredModel& one) { return ensemble.weights[one.id] == 0; });
  std::ranges::sort(members, {}, &StoredModel::id);
  for (const StoredModel& one : members) {
    if (one.model->input().scaling != Scaling::kBraai) continue;
    return Invalid(
        one.id.Text(), " takes a cut-off stamp as it lies, but an ensemble centres it; ",
        "import it with --scaling l2, which centres it too and is the same for the rest");
  }
  std::vector<double> given(members.size());
  std::ranges::transform(members, given.begin(),
                         [&](auto& one) { return ensemble.weights[one.id]; });

  CommonRows common;
  if (data == nullptr) {
    common = SharedHeldOut(members);
  } else {
    // An ensemble can do without no plane that a member reads.
    for (const StoredModel& one : members) {
      RB_RETURN_IF_ERROR(
          About(one.id.Text(), CheckSetHasPlanes(data->index(), one.model->input().planes, "it")));
    }
    RB_ASSIGN_OR_RETURN(common, RowsOfSet(members, *data, options.threads));
    RB_RETURN_IF_ERROR(CheckEnough(common.rows));
  }
  const Ballots ballots(common.scores.begin(), common.scores.end());
  const auto weigh = [&](const RowList& validation) {
    return options.fit ? FitWeights({ballots}, common.rows, validation) : given;
  };
  const std::vector<double> weights = weigh(Validating(common.rows));

  std::vector<Voter> candidates;
  double mean_threshold = 0;
  for (size_t i = 0; i < members.size(); ++i) {
    const StoredModel& one = members[i];
    candidates.push_back({{one.id.Text(), weights[i], one.manifest.kind(), one.model->input(),
                           WithoutRecords(one.files)},
                          one.manifest.probes().tolerance()});
    ensemble.weights[one.id] = weights[i];
    mean_threshold += weights[i] * one.manifest.threshold().value();
  }
  const char* voting = options.fit ? "fitted" : options.weights.empty() ? "soft" : "weighted";
  Draft& draft = ensemble.draft;
  RB_ASSIGN_OR_RETURN(draft, StartEnsembleDraft(std::move(candidates), voting, 0));
  if (data != nullptr) RB_RETURN_IF_ERROR(RecordSets(*data, draft));
  for (const StoredModel& one : members) InheritSets(one, draft);

  if (!CheckEnough(common.rows).ok()) {
    draft.manifest.mutable_threshold()->set_value(std::min(mean_threshold, 1.0));
    return ensemble;
  }
  RB_ASSIGN_OR_RETURN(const Judgement judgement,
                      Judge(common.rows, options.fpr, [&](const RowList& validation) {
                        return ScoreSets{WeightedMean(ballots, weigh(validation))};
                      }));
  RecordJudgement(judgement, common.rows, WeightedMean(ballots, weights), draft);
  return ensemble;
}

}  // namespace rbserve
