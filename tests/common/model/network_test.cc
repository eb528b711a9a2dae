#include "common/model/network/network.h"

#include "absl/strings/str_cat.h"
#include "common/base/bytes.h"
#include "common/kinds/kinds.h"
#include "common/model/ensemble/ensemble_model.h"
#include "common/model/network/backbones.h"
#include "common/model/network/network_model.h"
#include "common/model/network/safetensors.h"
#include "common/model/score.h"
#include "tests/support/sky.h"
#include "tests/support/status.h"

namespace rbserve {
namespace {

InputSpec Triplets() { return {{kAllPlanes.begin(), kAllPlanes.end()}, 29, Scaling::kAsinh}; }
InputSpec Paper() { return {{Plane::kDifference}, 21}; }

EnsembleMember RandomNetwork(const std::string& name, const InputSpec& input, double weight = 1) {
  Weights weights = RandomWeights(Must(GraphFor({name}, input)), 1);
  for (float& value : weights["output.weight"].values) value *= 20;
  return {name, weight, "network", input, EncodeNetworkModel({name}, weights)};
}

std::unique_ptr<Model> Load(const EnsembleMember& one) {
  return Must(DecodeModel(one.kind, one.input, one.files));
}

Candidate Triplet(uint64_t seed = 1) {
  return {{StarStamp(31, 31, {16, 16}, seed), NoisySky(31, 31, 40, seed + 1),
           StarStamp(31, 31, {16.3, 16}, seed + 2)}};
}

absl::StatusOr<Prediction> Predict(const Model& model, const Candidate& candidate) {
  return ScoreCandidates(model, 1, [&](size_t) { return candidate; }, true)[0];
}

std::string File(const std::string& header, std::string_view data) {
  return absl::StrCat(AsBytes(std::vector<uint64_t>{header.size()}), header, data);
}

TEST(Safetensors, ReadsEachFloatingTypeAndPassesOverCounters) {
  const Safetensors read = Must(
      DecodeSafetensors(File(R"({"h":{"dtype":"F16","shape":[2],"data_offsets":[0,4]},
               "b":{"dtype":"BF16","shape":[1,1],"data_offsets":[4,6]},
               "n":{"dtype":"I16","shape":[],"data_offsets":[6,8]},
               "d":{"dtype":"F64","shape":[1],"data_offsets":[8,16]}}  )",
                             absl::StrCat(AsBytes(std::vector<uint16_t>{0x3c00, 0xc100, 0x4040, 9}),
                                          AsBytes(std::vector{0.25})))));
  EXPECT_EQ(read.weights,
            (Weights{{"h", {{2}, {1, -2.5}}}, {"b", {{1, 1}, {3}}}, {"d", {{1}, {0.25}}}}));
}

TEST(Safetensors, NoCutOrChangedByteCrashesTheReader) {
  const Safetensors contents{{{"a", {{2, 3}, {1, 2, 3, 4, 5, 6}}}, {"b", {{1}, {7}}}},
                             {{"k", "v"}}};
  const std::string whole = EncodeSafetensors(contents);
  EXPECT_EQ(Must(DecodeSafetensors(whole)).weights, contents.weights);
  EXPECT_EQ(Must(DecodeSafetensors(whole)).metadata, contents.metadata);
  for (size_t at = 0; at < whole.size(); ++at) {
    EXPECT_FALSE(DecodeSafetensors(whole.substr(0, at)).ok()) << at;
    for (const char byte : {'9', '-', '"', '\xff'}) {
      std::string changed = whole;
      changed[at] = byte;
      for (const auto& [name, array] : DecodeSafetensors(changed).value_or(contents).weights) {
        EXPECT_EQ(array.values.size(), array.shape.front() * (array.shape.size() == 2 ? 3 : 1));
      }
    }
  }
  EXPECT_THAT(ErrorOf(DecodeSafetensors("PK\3\4 a pickle in a zip")), HasSubstr("not a safet"));
}

TEST(Graph, TheCnnIsCompactAtAnySizeAndTheAnnIsThePapers) {
  const int64_t work = Must(GraphFor({"cnn"}, Triplets())).MultiplyAdds();
  EXPECT_GT(work, 1'000'000);
  EXPECT_LT(work, 3'000'000);
  for (int size = 11; size <= 41; size += 2) {
    EXPECT_EQ(Must(GraphFor({"cnn"}, {{Plane::kDifference}, size})).output(), Shape{1});
  }
  EXPECT_THAT(ErrorOf(GraphFor({"cnn"}, {{Plane::kDifference}, 9})), HasSubstr("too few"));
  EXPECT_EQ(Must(GraphFor({"ann"}, Paper())).MultiplyAdds(), 441 * 100 + 100 * 2);
  EXPECT_THAT(ErrorOf(GraphFor({"inception_v3", 64}, Triplets())),
              HasSubstr("at least 75, not 64"));
}

TEST(Graph, TwoSlicesAtAnyCutComputeWhatTheWholeDoes) {
  const Graph graph = Must(GraphFor({"mobilenet_v2", 32}, Triplets()));
  const Weights weights = RandomWeights(graph, 1);
  const std::vector<float> input = NoisySky(29, 87).pixels();
  const std::vector<float> whole = Network(graph, weights, Device::kCpu).Run(input);
  for (int layer = 3; layer < graph.last(); layer += 13) {
    const int cut = graph.CutBefore(layer);
    ASSERT_LT(cut, layer);
    ASSERT_GT(cut, layer - 10);
    const auto middle = Network(graph.Slice(0, cut), weights, Device::kCpu).Run(input);
    EXPECT_EQ(Network(graph.Slice(cut, graph.last()), weights, Device::kCpu).Run(middle), whole);
  }
}

TEST(NetworkModel, RefusesWeightsThatDoNotFit) {
  const Weights good = RandomWeights(Must(GraphFor({"cnn"}, Triplets())), 1);
  const auto error = [](const std::string& name, const Weights& weights, const InputSpec& input) {
    return ErrorOf(DecodeModel("network", input, EncodeNetworkModel({name}, weights)));
  };
  EXPECT_THAT(error("cnn", good, Paper()), HasSubstr("core1.weight is 32×3×3×3, not 32×1×3×3"));
  EXPECT_THAT(error("transformer", good, Triplets()), HasSubstr("knows no network"));
  Weights bad = good;
  bad["output.bias"].values[0] = NAN;
  EXPECT_THAT(error("cnn", bad, Triplets()), HasSubstr("not finite"));
  bad.erase("core2.weight");
  EXPECT_THAT(error("cnn", bad, Triplets()), HasSubstr("there is no core2.weight"));
}

TEST(NetworkModel, ScoresDoNotDependOnAPlanesUnitsOrSky) {
  const auto model = Load(RandomNetwork("cnn", Triplets()));
  Candidate candidate = Triplet();
  candidate[Plane::kReference](3, 4) = kMissing;
  const float score = Must(Predict(*model, candidate)).score;
  ASSERT_GT(std::abs(Must(Predict(*model, Triplet(9))).score - score), 1e-3);
  for (float& pixel : candidate[Plane::kScience].pixels()) pixel = (pixel + 500) * 1e-18;
  for (float& pixel : candidate[Plane::kDifference].pixels()) pixel *= 1e30;
  EXPECT_NEAR(Must(Predict(*model, candidate)).score, score, 1e-5);
}

TEST(AsinhScaling, EqualsTheFormulaAndCopesWithAFlatSky) {
  Image stamp(3, 3);
  stamp.pixels() = {1, 2, 3, 4, 5, 6, 7, kMissing, 1e30};
  Batch batch(9);
  AppendInput({{stamp}}, {{Plane::kDifference}, 3, Scaling::kAsinh}, batch);
  EXPECT_NEAR(batch.row(0)[0], std::asinh(-3.5 / (2 * 1.4826)), 1e-6);
  EXPECT_EQ(batch.row(0)[7], 0);
  EXPECT_NEAR(batch.row(0)[8], std::asinh(1e9), 1e-5);
  stamp.pixels() = {7, 7, 7, 7, 16, 7, 7, 7, 7};
  AppendInput({{stamp}}, {{Plane::kDifference}, 3, Scaling::kAsinh}, batch);
  EXPECT_NEAR(batch.row(1)[4], std::asinh(9 / 1.2533), 1e-5);
}

EnsembleMember Vote(const std::vector<EnsembleMember>& members, double weight = 1) {
  return {"vote", weight, "ensemble", EnsembleInput(members), Must(EncodeEnsembleModel(members))};
}

TEST(EnsembleModel, IsTheWeightedMeanOfMembersWithTheirOwnInputs) {
  const EnsembleMember ann = RandomNetwork("ann", Paper(), 0.25);
  const EnsembleMember cnn = RandomNetwork("cnn", Triplets(), 0.75);
  const auto ensemble = Load(Vote({ann, cnn}));
  const auto nested = Load(Vote({Vote({ann, cnn}, 0.75), ann}));
  for (uint64_t seed = 1; seed < 10; ++seed) {
    Candidate candidate = Triplet(seed);
    candidate.difference_is_dip = seed % 2;
    candidate.position = Position{1.0 + 3 * seed, 16};
    const double first = Must(Predict(*Load(ann), candidate)).score;
    const Prediction second = Must(Predict(*Load(cnn), candidate));
    const Prediction both = Must(Predict(*ensemble, candidate));
    EXPECT_NEAR(both.score, 0.25 * first + 0.75 * second.score, 1e-6);
    EXPECT_NEAR(*both.uncertainty, std::sqrt(0.25 * 0.75) * std::abs(first - second.score), 1e-6);
    EXPECT_EQ(both.flags, second.flags);
    EXPECT_NEAR(Must(Predict(*nested, candidate)).score, 0.75 * both.score + 0.25 * first, 1e-6);
  }
}

TEST(EnsembleModel, ALoneMemberKeepsItsOwnUncertainty) {
  const EnsembleMember cnn = RandomNetwork("cnn", Triplets());
  const float own = *Must(Predict(*Load(cnn), Triplet())).uncertainty;
  EXPECT_GT(own, 1e-3);
  EXPECT_NEAR(*Must(Predict(*Load(Vote({cnn})), Triplet())).uncertainty, own, 1e-6);
}

TEST(EnsembleModel, GivesNoScoreWhereAMemberWouldGiveNone) {
  const auto ensemble =
      Load(Vote({RandomNetwork("ann", Paper(), 0.5), RandomNetwork("cnn", Triplets(), 0.5)}));
  Candidate flat = Triplet();
  flat[Plane::kDifference] = Image(31, 31, 5);
  flat[Plane::kDifference](2, 2) = 6;
  const auto results =
      ScoreCandidates(*ensemble, 2, [&](size_t i) { return i ? Triplet() : flat; });
  EXPECT_THAT(ErrorOf(results[0]), HasSubstr("no score"));
  EXPECT_NEAR(Must(results[1]).score, Must(Predict(*ensemble, Triplet())).score, 1e-6);
}

TEST(EnsembleModel, RefusesFilesThatNoTrainerWrote) {
  const EnsembleMember half = Vote({RandomNetwork("cnn", Triplets(), 0.5)});
  EXPECT_THAT(ErrorOf(DecodeModel("ensemble", half.input, half.files)), HasSubstr("sum to 0.5"));
  EXPECT_THAT(ErrorOf(DecodeModel("ensemble", {Triplets().planes, 21, Scaling::kNone}, half.files)),
              HasSubstr("needs more than"));
}

}  // namespace
}  // namespace rbserve
