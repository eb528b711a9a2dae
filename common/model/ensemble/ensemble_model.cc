#include "common/model/ensemble/ensemble_model.h"

#include <algorithm>

#include "common/base/status.h"
#include "common/registry/manifest.h"
#include "google/protobuf/json/json.h"

namespace rbserve {
namespace {

constexpr const char* kMembersFile = "members.json";

std::string FilePrefix(size_t member) { return absl::StrCat(member, "."); }

struct LoadedMember {
  double weight;
  std::unique_ptr<Model> model;
};

class EnsembleModel : public Model {
 public:
  EnsembleModel(InputSpec input, std::vector<LoadedMember> voters)
      : input_(std::move(input)), voters_(std::move(voters)) {}

  const InputSpec& input() const override { return input_; }

  absl::Status Score(const Batch& batch, absl::Span<float> scores) const override {
    return Vote(batch, scores, {});
  }

  absl::Status ScoreWithSpread(const Batch& batch, absl::Span<float> scores,
                               absl::Span<float> spreads) const override {
    // A lone member always agrees with itself, which would read as certainty.
    if (voters_.size() == 1) return Model::ScoreWithSpread(batch, scores, spreads);
    return Vote(batch, scores, spreads);
  }

 private:
  // `spreads` may be empty.
  absl::Status Vote(const Batch& batch, absl::Span<float> scores, absl::Span<float> spreads) const {
    std::vector<double> means(batch.rows());
    std::vector<double> squares(batch.rows());
    for (const LoadedMember& voter : voters_) {
      RB_ASSIGN_OR_RETURN(const std::vector<float> votes, Votes(*voter.model, batch));
      for (size_t row = 0; row < votes.size(); ++row) {
        means[row] += voter.weight * votes[row];
        squares[row] += voter.weight * votes[row] * votes[row];
      }
    }
    for (size_t row = 0; row < means.size(); ++row) {
      scores[row] = std::min(means[row], 1.0);
      if (spreads.empty()) continue;
      spreads[row] = std::sqrt(std::max(squares[row] - means[row] * means[row], 0.0));
    }
    return absl::OkStatus();
  }

  // What `member` sees of one unscaled row.
  View ViewOf(absl::Span<const float> row, const InputSpec& member) const {
    View view;
    for (const Plane plane : member.planes) {
      Image stamp(input_.size, input_.size);
      const size_t number = std::ranges::find(input_.planes, plane) - input_.planes.begin();
      std::copy_n(&row[number * stamp.pixels().size()], stamp.pixels().size(),
                  stamp.pixels().begin());
      view.planes.push_back(Crop(stamp, Middle(stamp), member.size));
    }
    return view;
  }

  // NaN for a row that `member` would refuse.
  absl::StatusOr<std::vector<float>> Votes(const Model& member, const Batch& batch) const {
    Batch scaled(member.input().RowSize());
    std::vector<size_t> rows;
    for (size_t row = 0; row < batch.rows(); ++row) {
      const View view = ViewOf(batch.row(row), member.input());
      if (std::ranges::any_of(view.planes, IsConstant)) continue;
      AppendInput(view, member.input(), scaled);
      rows.push_back(row);
    }
    std::vector<float> scores(rows.size());
    RB_RETURN_IF_ERROR(member.Score(scaled, absl::MakeSpan(scores)));
    std::vector<float> votes(batch.rows(), NAN);
    for (size_t i = 0; i < rows.size(); ++i) votes[rows[i]] = scores[i];
    return votes;
  }

  InputSpec input_;
  std::vector<LoadedMember> voters_;
};

bool Covers(const InputSpec& whole, const InputSpec& part) {
  return whole.scaling == Scaling::kNone && whole.inner_size == 0 && part.size <= whole.size &&
         std::ranges::all_of(part.planes,
                             [&](Plane plane) { return std::ranges::count(whole.planes, plane); });
}

}  // namespace

InputSpec EnsembleInput(const std::vector<EnsembleMember>& members) {
  InputSpec input{.scaling = Scaling::kNone};
  for (const Plane plane : kAllPlanes) {
    const auto needs = [&](const auto& one) { return std::ranges::count(one.input.planes, plane); };
    if (std::ranges::any_of(members, needs)) input.planes.push_back(plane);
  }
  for (const EnsembleMember& member : members) input.size = std::max(input.size, member.input.size);
  return input;
}

absl::StatusOr<ModelFiles> EncodeEnsembleModel(std::vector<EnsembleMember> members) {
  ModelFiles files;
  v1::Ensemble list;
  for (size_t i = 0; i < members.size(); ++i) {
    v1::Ensemble::Member& entry = *list.add_members();
    entry.set_name(members[i].name);
    entry.set_weight(members[i].weight);
    entry.set_kind(members[i].kind);
    *entry.mutable_input() = InputToManifest(members[i].input);
    for (auto& [name, bytes] : members[i].files) files[FilePrefix(i) + name] = std::move(bytes);
  }
  RB_ASSIGN_OR_RETURN(files[kMembersFile], ToJson(list));
  return files;
}

absl::StatusOr<std::unique_ptr<Model>> DecodeEnsembleModel(const InputSpec& input,
                                                           const ModelFiles& files,
                                                           const ModelDecoder& decode_member) {
  if (!files.contains(kMembersFile)) return Invalid("there is no ", kMembersFile);
  v1::Ensemble list;
  RB_RETURN_IF_ERROR(
      About(kMembersFile, google::protobuf::json::JsonStringToMessage(
                              files.at(kMembersFile), &list, {.ignore_unknown_fields = true})));
  std::vector<LoadedMember> voters;
  double total = 0;
  for (const v1::Ensemble::Member& entry : list.members()) {
    const std::string prefix = FilePrefix(voters.size());
    const std::string subject = absl::StrCat("member ", voters.size());
    RB_ASSIGN_OR_RETURN(const InputSpec needs, About(subject, InputFromManifest(entry.input())));
    if (!Covers(input, needs)) return Invalid(subject, " needs more than the ensemble's input");
    if (!(entry.weight() > 0)) return Invalid(subject, " has a weight of ", entry.weight());
    ModelFiles own;
    for (const auto& [name, bytes] : files) {
      if (name.starts_with(prefix)) own[name.substr(prefix.size())] = bytes;
    }
    RB_ASSIGN_OR_RETURN(auto model, About(subject, decode_member(entry.kind(), needs, own)));
    voters.push_back({entry.weight(), std::move(model)});
    total += entry.weight();
  }
  if (!(std::abs(total - 1) < 1e-9)) return Invalid("the members' weights sum to ", total);
  return std::make_unique<EnsembleModel>(input, std::move(voters));
}

}  // namespace rbserve
