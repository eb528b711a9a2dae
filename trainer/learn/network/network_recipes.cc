#include "trainer/learn/network/network_recipes.h"

#include <algorithm>

#include "common/base/status.h"
#include "common/model/network/backbones.h"
#include "common/model/network/network_model.h"
#include "trainer/learn/network/network_learner.h"
#include "trainer/learn/network/pretrained.h"
#include "trainer/learn/stored_model.h"

namespace rbserve {
namespace {

// Rubin's smallest cutouts leave no more around their source.
constexpr int kLargestStamp = 29;
constexpr int kPaperEpochs = 100;
constexpr int kPaperPatience = 3;

absl::StatusOr<InputSpec> AllPlanes(const SetIndex& set, const RecipeOptions& options) {
  return InputOfSize(set, set.planes, options.size.value_or(std::min(set.size, kLargestStamp)),
                     Scaling::kAsinh);
}

// A recipe of one phase, with the user's options in place of those defaults.
NetworkRecipe StartRecipe(const RecipeOptions& options, InputSpec input, Augmentation augmentation,
                          Phase phase) {
  const NetworkOptions& chosen = options.network;
  augmentation = chosen.augmentation.value_or(augmentation);
  phase.batch_size = chosen.batch_size.value_or(phase.batch_size);
  phase.epochs = chosen.epochs.value_or(phase.epochs);
  phase.learning_rate = chosen.learning_rate.value_or(phase.learning_rate);
  phase.descent.device = options.device;
  phase.descent.threads = options.threads;
  phase.descent.seed = options.seed;
  NetworkRecipe recipe{
      .architecture = {options.recipe},
      .examples = {std::move(input), augmentation, chosen.oversample, options.seed},
      .phases = {phase},
      .settings = {{"augmentation", std::string(AugmentationName(augmentation))},
                   {"oversampling", chosen.oversample ? "yes" : "no"},
                   {"epochs", absl::StrCat(phase.epochs)},
                   {"batch_size", absl::StrCat(phase.batch_size)},
                   {"learning_rate", absl::StrCat(phase.learning_rate)},
                   {"device", options.device == Device::kCuda ? "cuda" : "cpu"}}};

  return recipe;
}

size_t OversampledRows(const SetIndex& set) {
  const size_t real = std::ranges::count(set.rows, true, &SetRow::real);
  return 2 * std::max(real, set.rows.size() - real);
}

int FineTuningEpochs(const SetIndex& set) {
  return std::clamp<int>(std::lround(750 / std::sqrt(OversampledRows(set))), 2, 20);
}

// The work grows as the root of the set's size: a small set needs more passes, and a large one
// has more to teach.
int CnnEpochs(const SetIndex& set, Augmentation augmentation) {
  const double passes = 1500 / std::sqrt(OversampledRows(set));
  return std::clamp<int>(std::lround(IsPaired(augmentation) ? passes / 2 : passes), 3, 40);
}

// The first of the top 30% of the convolutions.
int FirstFineTunedLayer(const Graph& graph) {
  std::vector<int> convolutions;
  for (int i = 0; i <= graph.last(); ++i) {
    if (graph.layers()[i].op == Op::kConv) convolutions.push_back(i);
  }
  return convolutions[convolutions.size() - std::lround(0.3 * convolutions.size())];
}

}  // namespace

absl::StatusOr<std::unique_ptr<Learner>> MakeCnnLearner(const Dataset& data,
                                                        const RecipeOptions& options) {
  RB_ASSIGN_OR_RETURN(InputSpec input, AllPlanes(data.index(), options));
  NetworkRecipe recipe = StartRecipe(
      options, std::move(input), Augmentation::kStandard,
      {.name = "cnn",
       .descent = {.weight_decay = 0.1,
                   .label_smoothing = 0.06 * Scarcity(data.index()),
                   .update_statistics = true},
       .learning_rate = 6e-3,
       .one_cycle = true,
       .epochs = CnnEpochs(data.index(),
                           options.network.augmentation.value_or(Augmentation::kStandard))});
  return MakeNetworkLearner(data, std::move(recipe), options.threads);
}

absl::StatusOr<std::unique_ptr<Learner>> MakeGenericLearner(const Dataset& data,
                                                            const RecipeOptions& options) {
  RB_RETURN_IF_ERROR(CheckSetHasPlanes(data.index(), {Plane::kDifference}, "the recipe"));
  RB_ASSIGN_OR_RETURN(InputSpec input, AllPlanes(data.index(), options));
  input.scaling = Scaling::kAsinhMasked;
  NetworkRecipe recipe = StartRecipe(options, std::move(input), Augmentation::kStandard,
                                     {.name = "generic",
                                      .descent = {.weight_decay = 0.05,
                                                  .label_smoothing = 0.002,
                                                  .update_statistics = true,
                                                  .shard_rows = 64},
                                      .batch_size = 128,
                                      .learning_rate = 3e-3,
                                      .one_cycle = true,
                                      .epochs = 8});
  recipe.examples.simulated = true;
  return MakeNetworkLearner(data, std::move(recipe), options.threads);
}

absl::StatusOr<std::unique_ptr<Learner>> MakeFineTuningLearner(const Dataset& data,
                                                               const RecipeOptions& options) {
  const StoredModel& from = *options.from;
  RB_ASSIGN_OR_RETURN(InputSpec input, from.InputFor(data.index()));
  RB_ASSIGN_OR_RETURN(StoredNetwork network, ReadNetwork(from.files));
  // A few labels should move the weights little, and cannot give a batch norm its statistics.
  const bool few = data.index().rows.size() < 3000;
  const bool backbone = FindBackbone(network.architecture.name) != nullptr;
  NetworkRecipe recipe =
      StartRecipe(options, std::move(input), Augmentation::kStandard,
                  {.name = "fine-tune",
                   .descent = {.label_smoothing = 0.002, .update_statistics = !backbone && !few},
                   .learning_rate = backbone ? 1e-5
                                    : few    ? 5e-4
                                             : 1.5e-3,
                   .one_cycle = true,
                   .epochs = backbone ? 3 : FineTuningEpochs(data.index()),
                   .continues = true});
  if (backbone) {
    RB_ASSIGN_OR_RETURN(const Graph graph, GraphFor(network.architecture, recipe.examples.input));
    recipe.phases[0].descent.first_trained = FirstFineTunedLayer(graph);
  }
  recipe.architecture = network.architecture;
  recipe.pretrained = std::move(network.weights);
  recipe.brief_folds = !few;
  recipe.examples.rehearsal = options.rehearsal;
  recipe.settings.merge(from.AsOrigin());
  return MakeNetworkLearner(data, std::move(recipe), options.threads);
}

absl::StatusOr<std::unique_ptr<Learner>> MakeAnnLearner(const Dataset& data,
                                                        const RecipeOptions& options) {
  RB_ASSIGN_OR_RETURN(InputSpec input,
                      InputOfSize(data.index(), {Plane::kDifference},
                                  options.size.value_or(kPaperStampSize), Scaling::kSignedLog));
  const Phase phase{.name = "ann",
                    .descent = {.optimiser = DescentOptions::Optimiser::kRmsProp, .l2 = 0.03},
                    .epochs = kPaperEpochs,
                    .patience = 10};
  return MakeNetworkLearner(
      data, StartRecipe(options, std::move(input), Augmentation::kNone, phase), options.threads);
}

absl::StatusOr<std::unique_ptr<Learner>> MakeBackboneLearner(const Dataset& data,
                                                             const RecipeOptions& options) {
  const NetworkOptions& chosen = options.network;
  RB_ASSIGN_OR_RETURN(const InputSpec input, AllPlanes(data.index(), options));
  const Architecture architecture{options.recipe, chosen.input_size};
  RB_ASSIGN_OR_RETURN(const Graph graph, GraphFor(architecture, input));
  const int head =
      std::ranges::find(graph.layers(), kHiddenLayer, &Layer::name) - graph.layers().begin();
  NetworkRecipe recipe = StartRecipe(options, input, Augmentation::kNone,
                                     {.name = "transfer",
                                      .descent = {.first_trained = head, .shard_rows = 256},
                                      .batch_size = 32,
                                      .epochs = kPaperEpochs,
                                      .patience = kPaperPatience});
  recipe.architecture = architecture;
  if (chosen.mode == BackboneMode::kFineTune) {
    Phase& phase = recipe.phases.emplace_back(Phase(recipe.phases[0]));
    phase.name = "fine-tune";
    phase.descent.first_trained = FirstFineTunedLayer(graph);
    phase.descent.shard_rows = options.device == Device::kCuda ? 64 : 16;
    phase.learning_rate /= 100;
    phase.continues = true;
  }

  const Graph backbone = graph.Slice(0, head - 1);
  const HubWeights& hub = FindBackbone(options.recipe)->weights;
  RB_ASSIGN_OR_RETURN(Pretrained pretrained, chosen.weights.empty()
                                                 ? FetchPretrained(hub, backbone)
                                                 : ReadPretrained(chosen.weights, backbone));
  recipe.pretrained = std::move(pretrained.weights);
  recipe.settings["mode"] = ModeName(chosen.mode);
  recipe.settings["input_size"] = absl::StrCat(chosen.input_size);
  recipe.settings["weights_sha256"] = pretrained.sha256;
  if (chosen.weights.empty()) recipe.settings["weights"] = hub.repository;
  return MakeNetworkLearner(data, std::move(recipe), options.threads);
}

}  // namespace rbserve
