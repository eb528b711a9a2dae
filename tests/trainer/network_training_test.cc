#include <set>

#include "common/model/network/network_model.h"
#include "common/model/network/safetensors.h"
#include "tests/support/files.h"
#include "tests/support/stamp_sets.h"
#include "trainer/learn/network/network_recipes.h"
#include "trainer/learn/network/phase.h"
#include "trainer/learn/plan.h"
#include "trainer/learn/threshold_check.h"
#include "trainer/learn/train.h"

namespace rbserve {
namespace {

class NetworkTraining : public FileTest {
 protected:
  Dataset Open(const StampSet& set = {}) {
    return Must(Dataset::Open({WriteStampSet(Path(absl::StrCat(++sets_, ".fits")), set)}));
  }

 private:
  int sets_ = 0;
};

TEST_F(NetworkTraining, NoGroupIsOnTwoSidesOfAnyFit) {
  for (const int groups : {5, 7, 23}) {
    const Dataset data = Open({.groups = groups, .rows_in_group = 20});
    const Plan plan = Must(MakePlan(data, Must(MakeSplit(data.index(), 0.01, groups)), true, 1));
    EXPECT_EQ(plan.held_out.size(), 20 * groups);
    for (const Plan::Round& round : plan.rounds) {
      std::set<std::pair<int, const RowList*>> sides;
      for (const RowList* rows : {&round.rows.training, &round.rows.validation, &round.scored}) {
        EXPECT_FALSE(rows->empty());
        for (const uint32_t row : *rows) sides.emplace(data.index().rows[row].group, rows);
      }
      EXPECT_EQ(sides.size(), groups);
    }
  }
}

TEST_F(NetworkTraining, TheCnnLearnsFromWhateverPlanesTheSetHas) {
  for (const std::vector<Plane>& planes :
       {std::vector{Plane::kDifference}, std::vector{Plane::kScience, Plane::kReference}}) {
    const v1::Manifest manifest =
        Must(Train(Open({.planes = planes}), {.settings = {.network = {.epochs = 8}}}))
            .draft.manifest;
    EXPECT_EQ(manifest.input().planes_size(), planes.size());
    EXPECT_GT(manifest.test().auc(), 0.93);
  }
}

TEST_F(NetworkTraining, ALargeSetIsCalibratedOnItsValidationPartAndHoldsOnItsTestPart) {
  const Dataset data = Open({.groups = 60, .rows_in_group = 600, .planes = {Plane::kDifference}});
  const v1::Manifest manifest =
      Must(Train(data, {.settings = {.recipe = "ann", .network = {.epochs = 2}}})).draft.manifest;
  EXPECT_EQ(manifest.split().method(), "hold-out");
  EXPECT_GT(manifest.test().auc(), 0.9);
  EXPECT_LT(manifest.test().calibration_error(), 0.03);
  EXPECT_LT(manifest.test().false_positives_at_threshold(), 0.02);
}

TEST_F(NetworkTraining, AThresholdThatThePublishedModelCannotReachIsRefused) {
  const Dataset data = Open();
  const RecipeOptions options{.recipe = "ann", .network = {.epochs = 5}};
  const Plan plan = Must(MakePlan(data, Must(MakeSplit(data.index(), 0.01, 1)), true, 1));
  Draft draft = Must(Train(data, {.settings = options})).draft;
  draft.manifest.mutable_threshold()->set_value(1);
  EXPECT_THAT(ErrorOf(CheckThresholdFits(data, plan, draft, options)), HasSubstr("finds 0 of"));
}

TEST_F(NetworkTraining, APhaseStopsWhenPatienceRunsOutAndKeepsItsBestEpoch) {
  const Dataset data = Open();
  const InputSpec input{{Plane::kDifference}, 21};
  const Examples examples = Must(Examples::Load(data, {input}, 1));
  Feed feed(examples, nullptr, 1);
  RowList few = data.AllRows();
  few.resize(40);
  int epochs = 0;
  PhaseData rows{.epoch = [&](int round) { return examples.Epoch(few, epochs = round); }};
  for (uint32_t row = 40; row < 400; ++row) rows.validation.push_back({row});
  const Graph graph = Must(GraphFor({"ann"}, input));
  const auto run = [&](int most) {
    const Phase phase{.batch_size = 8, .learning_rate = 0.01, .epochs = most, .patience = 3};
    return Must(RunPhase(phase, graph, RandomWeights(graph, 1), feed, rows));
  };
  const Checkpoint best = run(100);
  EXPECT_EQ(epochs, best.epoch + 3);
  EXPECT_TRUE(run(best.epoch).weights == best.weights);
}

TEST_F(NetworkTraining, TransferFreezesTheBackboneAndFineTuningFreesItsTop) {
  const Dataset data = Open();
  RecipeOptions options{.recipe = "mobilenet", .threads = 2};
  options.network = {.epochs = 2, .learning_rate = 0.01, .input_size = 32};
  options.network.weights = WriteBackboneWeights(Path("w.safetensors"), "mobilenet");
  const Weights start = Must(DecodeSafetensors(Must(ReadFile(Path("w.safetensors"))))).weights;
  const FitRows rows =
      Must(MakePlan(data, Must(MakeSplit(data.index(), 0.01, 1)), true, 1)).published;
  for (const BackboneMode mode : {BackboneMode::kTransfer, BackboneMode::kFineTune}) {
    options.network.mode = mode;
    const ModelFiles files =
        Must(Must(MakeBackboneLearner(data, options))->Fit(rows, Learner::Purpose::kFold));
    const Weights end = Must(DecodeSafetensors(files.at("network.safetensors"))).weights;
    int convolutions = 0;
    for (const auto& [name, array] : start) {
      if (array == end.at(name)) continue;
      EXPECT_GE(name, "blocks.3.4") << "below the top 30%";
      EXPECT_THAT(name, AllOf(StartsWith("blocks"), Not(HasSubstr("running"))));
      convolutions += array.shape.size() == 4;
    }
    EXPECT_EQ(convolutions, mode == BackboneMode::kFineTune ? 8 : 0) << "of 27";
  }
}

}  // namespace
}  // namespace rbserve
