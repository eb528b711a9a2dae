#include "trainer/import/import_model.h"

#include "absl/strings/str_replace.h"
#include "common/base/checksum.h"
#include "common/kinds/kinds.h"
#include "common/model/score.h"
#include "common/registry/manifest.h"
#include "common/registry/version.h"
#include "tests/support/onnx_models.h"
#include "tests/support/programs.h"
#include "tests/support/stamp_sets.h"

namespace rbserve {
namespace {

using enum Plane;

double Sigmoid(double value) { return 1 / (1 + std::exp(-value)); }

// Plane p has (100 p + 10 y + x) / 100 at x, y.
Candidate Numbered(int side) {
  Candidate candidate;
  for (int p = 0; p < 3; ++p) {
    Image& stamp = candidate.stamps[p] = Image(side, side);
    for (int i = 0; i < side * side; ++i) {
      const int y = i / side;
      stamp.pixels()[i] = (100 * p + 10 * y + i % side) / 100.0;
    }
  }
  return candidate;
}

// The first `columns` values of an N×1×5×5 input go through `last`.
onnx::ModelProto Ending(const std::string& last, int columns = 1) {
  return OnnxFromText(absl::StrCat(
      "g (float[N, 1, 5, 5] x) => (float[N, C] y) <int64[1] from = {0}, int64[1] to = {", columns,
      "}, int64[1] axis = {1}> { f = Flatten(x) v = Slice(f, from, to, axis) ", last, " }"));
}

class Importing : public ProgramTest {
 protected:
  absl::StatusOr<Draft> Import(const onnx::ModelProto& model, ImportModelOptions options = {}) {
    options.file = Write("models/a.onnx", model.SerializeAsString());
    return ImportModel(options);
  }
  fs::path Published(const onnx::ModelProto& model, const ImportModelOptions& options = {}) {
    return Must(Publish(Path("registry"), "m", Must(Import(model, options)), DecodeModel))
        .id.Folder(Path("registry"));
  }
  float Score(const onnx::ModelProto& model, const ImportModelOptions& options,
              const Candidate& candidate) {
    const LoadedVersion loaded = Must(LoadVersion(Published(model, options), DecodeModel));
    return Must(ScoreCandidates(*loaded.model, 1, [&](size_t) { return candidate; })[0]).score;
  }
  static onnx::ModelProto WithWeightsIn(const std::string& location) {
    onnx::ModelProto model = PickingModel("1, 5, 5", 0);
    onnx::TensorProto& index = *model.mutable_graph()->mutable_initializer(0);
    index.clear_int64_data();
    index.set_data_location(onnx::TensorProto::EXTERNAL);
    for (const auto& [key, value] : {std::pair<std::string, std::string>{"location", location},
                                     {"offset", "8"},
                                     {"length", "8"}}) {
      index.add_external_data()->set_key(key);
      index.mutable_external_data()->rbegin()->set_value(value);
    }
    return model;
  }
};

TEST_F(Importing, EachLayoutGetsEachPixelInItsPlace) {
  // All pick the second plane at x = 3, y = 2.
  EXPECT_NEAR(Score(PickingModel("3, 5, 5", 25 + 13), {}, Numbered(5)), Sigmoid(1.23), 1e-6);
  EXPECT_NEAR(Score(PickingModel("5, 5, 3", 3 * 13 + 1), {}, Numbered(5)), Sigmoid(1.23), 1e-6);
  EXPECT_NEAR(Score(PickingModel("6, 6, 3", 3 * 15 + 1), {}, Numbered(6)), Sigmoid(1.23), 1e-6);
  EXPECT_NEAR(Score(PickingModel("75", 3 * 13 + 1), {.layout = Layout::kChannelsLast}, Numbered(5)),
              Sigmoid(1.23), 1e-6);
  EXPECT_NEAR(Score(PickingModel("3, H, W", 25 + 13), {.size = 5}, Numbered(5)), Sigmoid(1.23),
              1e-6);
  EXPECT_NEAR(
      Score(PickingModel("2, 5, 5", 25 + 13), {.planes = {kDifference, kScience}}, Numbered(5)),
      Sigmoid(0.23), 1e-6);
  for (const char* one_plane : {"5, 5", "25", "5, 5, 1"}) {
    EXPECT_NEAR(Score(PickingModel(one_plane, 13), {}, Numbered(5)), Sigmoid(2.23), 1e-6);
  }
  Candidate holed = Numbered(5);
  holed[kDifference](3, 2) = kMissing;
  EXPECT_EQ(Score(PickingModel("5, 5", 13), {}, holed), 0.5);
}

TEST_F(Importing, EachKindOfOutputBecomesTheProbabilityOfReal) {
  EXPECT_NEAR(Score(Ending("y = Identity(v)"), {.logits = true}, Numbered(5)), Sigmoid(2), 1e-6);
  EXPECT_NEAR(Score(Ending("y = Softmax(v)", 2), {.real_classes = {0}}, Numbered(5)),
              Sigmoid(-0.01), 1e-6);
  EXPECT_NEAR(
      Score(Ending("y = Identity(v)", 3), {.real_classes = {1, 2}, .logits = true}, Numbered(5)),
      1 - 1 / (1 + std::exp(0.01) + std::exp(0.02)), 1e-6);
}

TEST_F(Importing, AScoreDoesNotDependOnItsBatchEvenIfTheGraphsWould) {
  const LoadedVersion loaded = Must(
      LoadVersion(Published(Ending("m = ReduceMean <axes = [0]> (v) d = Sub(v, m) y = Sigmoid(d)")),
                  DecodeModel));
  for (const auto& result :
       ScoreCandidates(*loaded.model, 3, [](size_t i) { return Numbered(5 + 2 * i); })) {
    EXPECT_EQ(Must(result).score, 0.5);
  }
}

TEST_F(Importing, AModelThatDoesNotFitIsRefusedWithTheCause) {
  const auto error = [&](const onnx::ModelProto& model, const ImportModelOptions& options = {}) {
    return ErrorOf(Import(model, options));
  };
  const auto taking = [](const std::string& inputs) {
    return OnnxFromText("g (" + inputs + ") => (float[N] y) { y = Sigmoid(x) }");
  };
  EXPECT_THAT(error(PickingModel("5, 5, 3", 0), {.size = 63}),
              HasSubstr("N×5×5×3, which does not fit"));
  EXPECT_THAT(error(PickingModel("3, 5, 5", 0), {.layout = Layout::kChannelsLast}),
              HasSubstr("channels last"));
  EXPECT_THAT(error(PickingModel("3, 5, 6", 0)), HasSubstr("does not fit"));
  EXPECT_THAT(error(PickingModel("2, 5, 5", 0)), HasSubstr("--planes"));
  EXPECT_THAT(error(PickingModel("1, 600, 600", 0)), HasSubstr("512"));
  EXPECT_THAT(error(PickingModel("3, H, W", 0)), HasSubstr("does not settle --size;"));
  EXPECT_THAT(error(PickingModel("75", 0)), HasSubstr("does not settle --layout;"));
  EXPECT_THAT(error(PickingModel("3, H, W", 99), {.size = 5}),
              HasSubstr("does not run on an input of 1×3×5×5"));
  EXPECT_THAT(error(taking("float[N, 5, 5] x, float[N, 9] more")), HasSubstr("2 inputs"));
  EXPECT_THAT(error(taking("double[N, 5, 5] x")), HasSubstr("DOUBLE"));
  EXPECT_THAT(error(taking("float[32, 5, 5] x")), HasSubstr("a fixed batch of 32"));
  EXPECT_THAT(error(taking("float[N, 5, 5] x")), HasSubstr("1×5×5, and not a score"));
  EXPECT_THAT(error(Ending("y = Softmax(v)", 2)), HasSubstr("--real-class"));
  EXPECT_THAT(error(Ending("y = Softmax(v)", 2), {.real_classes = {2}}),
              HasSubstr("has 2 columns"));
  EXPECT_THAT(error(Ending("y = Sigmoid(v)"), {.output = "z"}), HasSubstr("from: y"));
  EXPECT_THAT(error(Ending("y = Identity(v)")), HasSubstr("--logits"));
  EXPECT_THAT(error(Ending("s = Sigmoid(v) y = Identity(s)"), {.logits = true}),
              HasSubstr("Sigmoid already"));
  EXPECT_THAT(error(Ending("y = RandomUniformLike(v)")), HasSubstr("differently each time"));
  EXPECT_THAT(error(Ending("y = Novel(v)")), HasSubstr("ONNX Runtime reports"));
  EXPECT_THAT(ErrorOf(ImportModel({.file = Write("a.h5", "\x89HDF")})),
              HasSubstr("not an ONNX model"));
}

TEST_F(Importing, WeightsInOtherFilesComeInOnlyFromTheModelsFolder) {
  const std::string weights(AsBytes(std::vector<int64_t>{0, 13}));
  Write("models/a.data", weights);
  Write("secret", weights);
  fs::create_symlink("../secret", Path("models/link"));
  const fs::path version = Published(WithWeightsIn("a.data"));
  for (const std::string& location :
       {std::string("../secret"), Path("secret"), std::string("link")}) {
    EXPECT_THAT(ErrorOf(Import(WithWeightsIn(location))), HasSubstr("outside this folder"));
  }
  Write("models/a.data", "short");
  EXPECT_THAT(ErrorOf(Import(WithWeightsIn("a.data"))), HasSubstr("too short"));
  const LoadedVersion loaded = Must(LoadVersion(version, DecodeModel));
  EXPECT_NEAR(Must(ScoreCandidates(*loaded.model, 1, [](size_t) { return Numbered(5); })[0]).score,
              Sigmoid(2.23), 1e-6);
}

TEST_F(Importing, AStoredModelCannotReachOutOfItsFolder) {
  const fs::path version = Published(PickingModel("1, 5, 5", 0));
  const std::string original = Must(ReadFile(version / "model.onnx"));
  const std::string manifest = Must(ReadFile(version / kManifestFile));
  const auto error_with = [&](const onnx::ModelProto& model) {
    const std::string bytes = model.SerializeAsString();
    Must(WriteFile(version / "model.onnx", bytes, true));
    Must(WriteFile(version / kManifestFile,
                   absl::StrReplaceAll(manifest, {{Sha256(original), Sha256(bytes)},
                                                  {"manifest_sha256", "unknown"}}),
                   true));
    return ErrorOf(LoadVersion(version, DecodeModel));
  };
  const onnx::ModelProto reaching = WithWeightsIn(Write("secret", std::string(16, '\0')));
  EXPECT_THAT(error_with(reaching), HasSubstr("weights in another file"));
  onnx::ModelProto nested = PickingModel("1, 5, 5", 0);
  *nested.add_functions()
       ->add_node()
       ->add_attribute()
       ->mutable_g()
       ->add_sparse_initializer()
       ->mutable_values() = reaching.graph().initializer(0);
  EXPECT_THAT(error_with(nested), HasSubstr("weights in another file"));
  EXPECT_THAT(error_with(Ending("y = com.microsoft.EPContext(v)")),
              HasSubstr("could read another file"));

  ASSERT_EQ(error_with(PickingModel("1, 5, 5", 0)), "(no error)");
  fs::rename(version / "model.onnx", Path("elsewhere.onnx"));
  fs::create_symlink(Path("elsewhere.onnx"), version / "model.onnx");
  EXPECT_THAT(ErrorOf(LoadVersion(version, DecodeModel)), HasSubstr("outside this folder"));
}

TEST_F(Importing, ServingStartsNoThreadsOfItsOwn) {
  const auto threads = [] { return std::distance(fs::directory_iterator("/proc/self/task"), {}); };
  const auto before = threads();
  const LoadedVersion loaded =
      Must(LoadVersion(Published(PickingModel("3, 5, 5", 0)), DecodeModel));
  EXPECT_EQ(threads(), before);
}

TEST_F(Importing, TheCommandNeedsAScalingAndItsModelsJoinEnsembles) {
  Write("a.onnx", PickingModel("63, 63, 3", 9).SerializeAsString());
  Write("b.onnx", PickingModel("1, 8, 8", 9).SerializeAsString());
  const std::string import = "rb-trainer import-model --registry registry ";
  EXPECT_THAT(Run(import + "a.onnx --name a").err, HasSubstr("--preprocess or --scaling"));
  EXPECT_EQ(Run(import + "b.onnx --name b --preprocess braai").status, 2);
  EXPECT_FALSE(fs::exists(Path("registry")));
  MustRun(import + "a.onnx --name a --preprocess braai --threshold 0.7");
  MustRun(import + "a.onnx --name a --scaling l2 --layout channels-last");
  MustRun(import + "b.onnx --name b --scaling min-max --planes science");
  EXPECT_THAT(Run("rb-trainer ensemble a@1 b --registry registry --name both").err,
              HasSubstr("--scaling l2"));
  MustRun("rb-trainer ensemble a@2 b --registry registry --name both");
  WriteStampSet(Path("set.fits"));
  EXPECT_THAT(Run("rb-trainer evaluate set.fits --registry registry --model a@1").err,
              HasSubstr("--stamp-size 63"));
  MustRun("rb-trainer evaluate set.fits --registry registry --model b both --report report.html");
  StartServer();
  EXPECT_THAT(Client("models").out,
              AllOf(HasSubstr("a,1,stable,onnx,science reference difference,63,0.7\n"),
                    HasSubstr("b,1,stable,onnx,science,8,0.5\n"), HasSubstr("both,1")));
}

}  // namespace
}  // namespace rbserve
