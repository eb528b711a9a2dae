// tools/bench/timm_logits.py made the expected values, from weights that are drawn in the same way.

#include "common/model/network/backbones.h"

#include <nlohmann/json.hpp>

#include "common/base/checksum.h"
#include "common/base/files.h"
#include "common/model/network/network.h"
#include "tests/support/status.h"
#include "trainer/learn/network/pretrained.h"

namespace rbserve {
namespace {

// From `low` to `high`.
void Draw(const std::string& name, float low, float high, std::span<float> values) {
  uint64_t counter = std::stoull(Sha256(name).substr(0, 8), nullptr, 16);
  for (float *value = values.data(), *end = value + values.size(); value != end; ++value) {
    uint64_t z = counter++ * 0x9E3779B97F4A7C15;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    *value = low + (high - low) * (static_cast<float>(z >> 40) / (1 << 24));
  }
}

Graph WithImageNetHead(const std::string& name) {
  Graph graph({3, 224, 224});
  int x = FindBackbone(name)->add(graph, 0);
  if (name.starts_with("vgg")) {
    x = graph.Relu(graph.Conv(x, "pre_logits.fc1", 4096, Unpadded(7), true));
    graph.Linear(graph.Relu(graph.Conv(x, "pre_logits.fc2", 4096, {}, true)), "head.fc", 1000);
  } else {
    const bool classifier = name.starts_with("mobilenet") || name.starts_with("densenet");
    graph.Linear(graph.GlobalPool(x), classifier ? "classifier" : "fc", 1000);
  }
  return graph;
}

nlohmann::json Timms(const std::string& key) {
  return nlohmann::json::parse(Must(ReadFile(SOURCE_DIR "/tests/fixtures/timm_logits.json")))[key];
}

void ExpectLogits(const Graph& graph, const Weights& weights, const std::vector<float>& expected) {
  std::vector<float> pictures(2 * graph.input().Size());
  Draw("pictures", 0, 1, pictures);
  for (float& pixel : std::span(pictures).last(pictures.size() / 2)) pixel = 6 * pixel - 3;
  const std::vector<float> logits = Network(graph, weights, Device::kCpu).Run(pictures);
  ASSERT_EQ(expected.size(), 50);
  float worst = 0;
  float picture_effect = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    EXPECT_NEAR(logits.at(40 * i), expected[i], 1e-3) << i;
    worst = std::max(worst, std::abs(logits[40 * i] - expected[i]));
    picture_effect = std::max(picture_effect, std::abs(expected[i] - expected[i % 25]));
  }
  EXPECT_GT(picture_effect, 0.05) << "or a fault in the early layers would not show";
  std::cout << "within " << worst << " of timm\n";
}

class EachBackbone : public testing::TestWithParam<std::string> {};

TEST_P(EachBackbone, GivesTimmsLogits) {
  const Graph graph = WithImageNetHead(GetParam());
  const nlohmann::json timms = Timms(GetParam());
  Weights weights;
  for (const auto& [name, shape, role, layer] : graph.Parameters()) {
    int64_t fan_in = 1;
    for (size_t i = 1; i < shape.size(); ++i) fan_in *= shape[i];
    Array& array = weights[name] = {shape, std::vector<float>(shape[0] * fan_in)};
    const float bound = timms["gain"].get<double>() * std::sqrt(3.0 / fan_in);
    using Role = Parameter::Role;
    if (role == Role::kKernel) Draw(name, -bound, bound, array.values);
    if (role == Role::kScale || role == Role::kVariance) Draw(name, 0.5, 1.5, array.values);
    if (role == Role::kBias || role == Role::kMean) Draw(name, -0.2, 0.2, array.values);
  }
  ExpectLogits(graph, weights, timms["logits"]);
}

INSTANTIATE_TEST_SUITE_P(Nine, EachBackbone,
                         testing::Values("densenet121", "inception_v3", "mobilenet", "mobilenet_v2",
                                         "resnet50", "resnet101", "vgg16", "vgg19", "xception"),
                         [](const auto& instance) { return instance.param; });

TEST(Backbones, ResNet50WithTheHubsWeightsGivesTimmsLogits) {
  const Graph graph = WithImageNetHead("resnet50");
  const auto pretrained = FetchPretrained(FindBackbone("resnet50")->weights, graph);
  if (absl::IsUnavailable(pretrained.status())) GTEST_SKIP() << pretrained.status().message();
  ExpectLogits(graph, Must(pretrained).weights, Timms("pretrained resnet50"));
}

}  // namespace
}  // namespace rbserve
