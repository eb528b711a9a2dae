#include "trainer/learn/network/descent.h"

#include "common/base/random.h"
#include "common/model/network/architecture.h"
#include "tests/support/status.h"
#include "trainer/learn/metrics.h"
#include "trainer/learn/network/calibration.h"

namespace rbserve {
namespace {

// One input x = 2 that is real, and one weight w = 0.5: the loss is log(1 + exp(-2w)) + l2 w².
float WeightAfterOneStep(const DescentOptions& options, double expected_loss) {
  Graph graph({1});
  graph.Linear(0, "output", 1);
  Descent descent(graph, {{"output.weight", {{1, 1}, {0.5}}}, {"output.bias", {{1}, {0}}}},
                  options);
  const auto fetch = [](size_t, size_t) { return LabelledRows{{2}, {1}}; };
  EXPECT_NEAR(descent.Step(1, fetch, 0.01), expected_loss, 1e-6);
  return descent.weights().at("output.weight").values[0];
}

TEST(Descent, FirstStepsAreTheTextbooks) {
  const double loss = std::log1p(std::exp(-1));
  EXPECT_NEAR(WeightAfterOneStep({}, loss), 0.51, 1e-6);
  EXPECT_NEAR(WeightAfterOneStep({.weight_decay = 2}, loss), 0.5, 1e-6);
  const auto rms_prop = DescentOptions::Optimiser::kRmsProp;
  EXPECT_NEAR(WeightAfterOneStep({.optimiser = rms_prop, .l2 = 0.03}, loss + 0.03 * 0.25),
              0.5 + 0.01 / std::sqrt(0.1), 1e-6);
}

LabelledRows Noise(size_t first, size_t end) {
  LabelledRows rows;
  for (size_t row = first; row < end; ++row) {
    Random random = MakeRandom(row);
    rows.labels.push_back(row % 3 == 0);
    for (int i = 0; i < 441; ++i) rows.inputs.push_back(Normal(random, 1));
  }
  return rows;
}

Weights Trained(const std::string& name, const DescentOptions& options) {
  const Graph graph = *BuildGraph({name}, {1, 21, 21});
  Descent descent(graph, RandomWeights(graph, 1), options);
  for (int step = 0; step < 4; ++step) descent.Step(50, Noise, 1e-3);
  return descent.weights();
}

TEST(Descent, ShardsAddUpToTheWholeBatch) {
  const auto whole = Trained("ann", {.shard_rows = 50}).at("output.weight").values;
  EXPECT_THAT(Trained("ann", {.shard_rows = 7, .threads = 3}).at("output.weight").values,
              testing::Pointwise(testing::FloatNear(1e-5), whole));
}

TEST(Descent, ThreadsDoNotChangeTheWeightsButASeedDoes) {
  const Weights one = Trained("cnn", {.update_statistics = true, .shard_rows = 10});
  EXPECT_TRUE(Trained("cnn", {.update_statistics = true, .shard_rows = 10, .threads = 3}) == one);
  EXPECT_FALSE(Trained("cnn", {.update_statistics = true, .shard_rows = 10, .seed = 2}) == one);
  EXPECT_NE(one.at("core1.norm.running_var").values[0], 1);
}

TEST(Calibration, FindsTheLineThatMadeTheLabels) {
  Random random = MakeRandom(1);
  std::vector<float> log_odds;
  std::vector<float> labels;
  for (int i = 0; i < 20'000; ++i) {
    log_odds.push_back(Normal(random, 8));
    labels.push_back(Uniform(random, 0, 1) < Probability(0.3 * log_odds.back() - 2));
  }
  const OddsCalibration line = FitCalibration(log_odds, labels, true);
  EXPECT_NEAR(line.slope, 0.3, 0.015);
  EXPECT_NEAR(line.intercept, -2, 0.08);
  Reliability before;
  Reliability after;
  for (size_t i = 0; i < labels.size(); ++i) {
    before.Add(Probability(log_odds[i]), labels[i], 1 - labels[i]);
    after.Add(Probability(line.slope * log_odds[i] + line.intercept), labels[i], 1 - labels[i]);
  }
  EXPECT_GT(before.Error(), 0.2);
  EXPECT_LT(after.Error(), 0.01);

  for (float& value : log_odds) value += Normal(random, 3);
  EXPECT_TRUE(IsClearlyWorse(FitCalibration(log_odds, labels, true), line));
  EXPECT_FALSE(IsClearlyWorse(line, FitCalibration(log_odds, labels, true)));
}

TEST(Calibration, AFewRowsNeitherFlattenTheScoresNorTurnThemOver) {
  const OddsCalibration apart = FitCalibration({-4, -3, 3, 4}, {0, 0, 1, 1}, true);
  EXPECT_NEAR(apart.slope, 1.05, 0.05);
  EXPECT_NEAR(apart.intercept, 0, 1e-6);
  EXPECT_GT(FitCalibration({-4, -3, 3, 4}, {1, 1, 0, 0}, true).slope, 0);
  EXPECT_NEAR(FitCalibration({0, 0, 0, 0}, {0, 0, 0, 1}, true).intercept, -std::log(3), 1e-6);
  EXPECT_FALSE(std::isfinite(FitCalibration({0, NAN}, {0, 1}, true).loss));
}

}  // namespace
}  // namespace rbserve
