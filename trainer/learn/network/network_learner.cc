#include "trainer/learn/network/network_learner.h"

#include "common/base/status.h"
#include "common/model/network/network_model.h"

namespace rbserve {
namespace {

class NetworkLearner : public Learner {
 public:
  NetworkLearner(const SetIndex& set, NetworkRecipe recipe, Graph graph, Examples examples)
      : set_(set),
        recipe_(std::move(recipe)),
        graph_(std::move(graph)),
        examples_(std::move(examples)) {
    for (const Phase& phase : recipe_.phases) {
      std::unique_ptr<Network> frozen;
      if (const int cut = graph_.CutBefore(phase.descent.first_trained); cut > 0) {
        frozen = std::make_unique<Network>(graph_.Slice(0, cut), recipe_.pretrained,
                                           phase.descent.device);
      }
      feeds_.emplace_back(examples_, std::move(frozen), phase.descent.threads);
    }
  }

  Description Describe() const override {
    return {.kind = std::string(kNetworkKind),
            .input = recipe_.examples.input,
            .settings = recipe_.settings,
            .tolerance = 1e-3};
  }

  absl::StatusOr<ModelFiles> Fit(const FitRows& rows, Purpose purpose) override {
    RB_ASSIGN_OR_RETURN(const RowList training,
                        UsableRows(set_, rows.training, examples_.usable(), "train"));
    RB_ASSIGN_OR_RETURN(const RowList validation,
                        UsableRows(set_, rows.validation, examples_.usable(), "validate"));
    PhaseData data{.epoch = [&](int round) { return examples_.Epoch(training, round); },
                   .balanced = recipe_.examples.oversample,
                   .tell_each_epoch = purpose == Purpose::kPublish};
    for (const uint32_t row : validation) data.validation.push_back({row});

    Weights weights = recipe_.pretrained;
    weights.merge(RandomWeights(graph_, recipe_.examples.seed));
    OddsCalibration calibration;
    for (size_t i = 0; i < feeds_.size(); ++i) {
      Phase phase = recipe_.phases[i];
      if (recipe_.brief_folds && purpose == Purpose::kFold) phase.epochs = (phase.epochs + 1) / 2;
      const int cut = graph_.CutBefore(phase.descent.first_trained);
      phase.descent.first_trained -= cut;
      RB_ASSIGN_OR_RETURN(Checkpoint best, RunPhase(phase, graph_.Slice(cut, graph_.last()),
                                                    weights, feeds_[i], data));
      for (auto& [name, array] : best.weights) weights[name] = std::move(array);
      calibration = best.calibration;
    }
    calibration.Apply(weights);
    return EncodeNetworkModel(recipe_.architecture, std::move(weights));
  }

  int FitsAtOnce() const override {
    if (feeds_[0].has_frozen_layers()) return 1;
    const Phase& phase = recipe_.phases[0];
    const int shards = (phase.batch_size - 1) / phase.descent.shard_rows + 1;
    return std::max(phase.descent.threads / shards, 1);
  }

 private:
  const SetIndex& set_;
  NetworkRecipe recipe_;
  Graph graph_;
  Examples examples_;
  std::vector<Feed> feeds_;  // One a phase. They keep the frozen features from fit to fit.
};

}  // namespace

absl::StatusOr<std::unique_ptr<Learner>> MakeNetworkLearner(const Dataset& data,
                                                            NetworkRecipe recipe, int threads) {
  RB_ASSIGN_OR_RETURN(Graph graph, GraphFor(recipe.architecture, recipe.examples.input));
  RB_ASSIGN_OR_RETURN(Examples examples, Examples::Load(data, recipe.examples, threads));
  return std::make_unique<NetworkLearner>(data.index(), std::move(recipe), std::move(graph),
                                          std::move(examples));
}

}  // namespace rbserve
