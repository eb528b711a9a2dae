#include "common/model/network/fused_network.h"

#include "common/base/random.h"
#include "common/model/network/architecture.h"
#include "common/model/network/network.h"
#include "hwy/targets.h"
#include "tests/support/status.h"

namespace rbserve {
namespace {

// With batch norms and biases that do something.
Weights LivelyWeights(const Graph& graph, Random& random) {
  Weights weights = RandomWeights(graph, random());
  for (const Parameter& parameter : graph.Parameters()) {
    for (float& value : weights[parameter.name].values) {
      value = parameter.role == Parameter::Role::kKernel     ? 2 * value
              : parameter.role == Parameter::Role::kVariance ? Uniform(random, 0.5, 2)
                                                             : value + Normal(random, 0.3);
    }
  }
  return weights;
}

TEST(FusedNetwork, EqualsLibTorchOnEveryTargetAndItselfInAnyBatch) {
  Random random = MakeRandom(1);
  for (const auto& [name, stamp] :
       std::vector<std::pair<std::string, Shape>>{{"generic", {6, 29, 29}},
                                                  {"generic", {6, 33, 33}},
                                                  {"cnn", {3, 29, 29}},
                                                  {"cnn", {1, 25, 25}},
                                                  {"cnn", {2, 41, 41}},
                                                  {"ann", {1, 21, 21}},
                                                  {"ann", {1, 7, 7}}}) {
    const Graph graph = *BuildGraph({name}, stamp);
    const Weights weights = LivelyWeights(graph, random);
    const size_t count = 7 + Pick(random, 12);
    std::vector<float> rows(count * stamp.Size());
    for (size_t row = 0; row < count; ++row) {
      // Some rows end in maps of zeros, or in maps that have one last pixel.
      const size_t used = row % 3 == 0 ? stamp.Size() : stamp.Size() / 2;
      for (size_t i = 0; i < used; ++i) rows[row * stamp.Size() + i] = Normal(random, 1);
      if (row % 3 == 1) rows[(row + 1) * stamp.Size() - 1] = 50;
    }
    const std::vector<float> expected = Network(graph, weights, Device::kCpu).LogOdds(rows);
    ASSERT_GT(std::ranges::max(expected) - std::ranges::min(expected), 0.01) << name;
    const FusedNetwork fused = FusedNetwork::Make(graph, weights).value();
    for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
      hwy::SetSupportedTargetsForTest(target);
      const std::vector<float> together = fused.LogOdds(rows);
      EXPECT_THAT(together, testing::Pointwise(testing::FloatNear(2e-5), expected))
          << name << " " << hwy::TargetName(target);
      for (size_t row = 0; row < count; ++row) {
        EXPECT_THAT(fused.LogOdds(std::span(rows).subspan(row * stamp.Size(), stamp.Size())),
                    ElementsAre(together[row]));
      }
    }
    hwy::SetSupportedTargetsForTest(0);
  }
}

TEST(FusedNetwork, LeavesWhatItCannotRunToLibTorch) {
  for (const Graph& graph :
       {*BuildGraph({"cnn"}, {3, 15, 15}), *BuildGraph({"mobilenet", 64}, {3, 29, 29})}) {
    EXPECT_FALSE(FusedNetwork::Make(graph, RandomWeights(graph, 1)));
  }
}

}  // namespace
}  // namespace rbserve
