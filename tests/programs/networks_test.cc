// Networks, ensembles and studies, through the real programs.

#include <nlohmann/json.hpp>

#include "common/model/network/device.h"
#include "common/registry/manifest.h"
#include "common/wire/wire.h"
#include "grpcpp/grpcpp.h"
#include "rbserve/v1/scorer.grpc.pb.h"
#include "tests/support/programs.h"
#include "tests/support/stamp_sets.h"
#include "trainer/sets/set_reader.h"

namespace rbserve {
namespace {

class Networks : public ProgramTest {
 protected:
  void SetUp() override { WriteStampSet(Path("set.fits")); }

  static std::string Trainer(const std::string& arguments, const std::string& name) {
    return "rb-trainer " + arguments + " --registry registry --name " + name + "\n";
  }
  std::string Refusal(const std::string& command) const {
    const Ran ran = Run(command);
    EXPECT_EQ(ran.status, 2) << command;
    EXPECT_FALSE(fs::exists(Path("registry/bad"))) << command;
    return ran.err;
  }
  v1::Manifest ManifestOf(const std::string& name) const {
    return Must(ReadManifest(Path("registry/" + name + "/1")));
  }
  void TrainForestAndAnn() const {
    MustRun(Trainer("train set.fits --recipe forest --trees 30", "forest") +
            Trainer("train set.fits --recipe ann --epochs 4", "ann"));
  }
};

TEST_F(Networks, TheServerGivesTheTrainersScoresForEveryKindAloneOrInAnyBatch) {
  WriteBackboneWeights(Path("w.safetensors"), "mobilenet");
  TrainForestAndAnn();
  MustRun(Trainer("train set.fits --epochs 4", "cnn") +
          Trainer("train set.fits --recipe mobilenet --mode fine-tune --input-size 32 --epochs 1 "
                  "--weights w.safetensors",
                  "mobile") +
          Trainer("ensemble forest ann cnn mobile --weights 1 2 3 4", "all") +
          "rb-trainer evaluate set.fits --registry registry --model forest ann cnn mobile all "
          "--allow-overlap --scores scores.csv\n"
          "rm -r registry/forest w.safetensors");
  const std::vector<Row> expected = ParseCsv(Must(ReadFile(Path("scores.csv"))));
  const auto score = [&](int row, const std::string& name) {
    return std::stod(expected[row].at(name + "@1"));
  };
  EXPECT_NEAR(score(0, "all"),
              0.1 * score(0, "forest") + 0.2 * score(0, "ann") + 0.3 * score(0, "cnn") +
                  0.4 * score(0, "mobile"),
              1e-5);
  EXPECT_GT(ManifestOf("mobile").test().auc(), 0.6) << "or its scores could all be alike";
  StartServer();
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  const auto stub = v1::Scorer::NewStub(
      grpc::CreateCustomChannel(address(), grpc::InsecureChannelCredentials(), arguments));
  const auto set = Must(SetReader::Open(Path("set.fits")));
  for (const std::string model : {"ann", "cnn", "mobile", "all"}) {
    for (int first = 0; const int size : {1, 1, 2, 7, 65, 200}) {
      v1::ScoreBatchRequest request;
      request.set_model(model);
      request.set_with_uncertainty(size == 7);
      for (int i = 0; i < size; ++i) {
        *request.add_candidates() = CandidateToWire(Must(set->Read(first + i)), kAllPlanes);
      }
      grpc::ClientContext context;
      v1::ScoreBatchResponse response;
      ASSERT_TRUE(stub->ScoreBatch(&context, request, &response).ok());
      ASSERT_EQ(response.results_size(), size);
      for (const v1::Result& result : response.results()) {
        ASSERT_NEAR(result.prediction().score(), score(first++, model), 1e-5) << model;
        EXPECT_EQ(result.prediction().uncertainty() > 0, size == 7);
      }
    }
  }
}

TEST_F(Networks, ASeedGivesTheSameModelOnAnyNumberOfThreads) {
  const Ran ran = Run(Trainer("train set.fits --epochs 2 --threads 1", "one") +
                      Trainer("train set.fits --epochs 2 --threads 6", "six"));
  EXPECT_THAT(ran.err, AllOf(HasSubstr("cnn epoch 2 of 2: loss"), HasSubstr("fold 5 of 5")));
  for (const char* file : {"network.safetensors", "held_out.bin"}) {
    EXPECT_EQ(ManifestOf("one").sha256().at(file), ManifestOf("six").sha256().at(file));
  }
}

TEST_F(Networks, NothingIsPublishedFromADivergedLossOrWithoutTrueWeights) {
  for (const char* recipe : {"cnn", "ann"}) {
    EXPECT_THAT(Refusal(Trainer(
                    absl::StrCat("train set.fits --learning-rate 1e30 --recipe ", recipe), "bad")),
                HasSubstr("the loss is not finite"));
  }
  WriteStampSet(Path("real.fits"), {.groups = 50, .rows_in_group = 1});
  EXPECT_THAT(Refusal(Trainer("train real.fits", "bad")), HasSubstr("50 real and 0 bogus"));
  WriteBackboneWeights(Path("w.safetensors"), "mobilenet");
  const std::string resnet = "train set.fits --recipe resnet50";
  EXPECT_THAT(Refusal(Trainer(resnet + " --weights w.safetensors", "bad")),
              HasSubstr("w.safetensors: these are not timm's weights for this backbone"));
  EXPECT_THAT(Refusal(Trainer(resnet + " --weights set.fits", "bad")), HasSubstr("not a safet"));
  EXPECT_THAT(Refusal(Trainer("train set.fits --weights w.safetensors", "bad")),
              HasSubstr("--weights is for the backbones"));
}

TEST_F(Networks, WeightsComeFromTheHubOnceAndThenFromTheCache) {
  const std::string train =
      "unset HF_HUB_CACHE; export HF_HOME=$PWD/cache HF_ENDPOINT=file://$PWD/hub\n"
      "rb-trainer train set.fits --recipe mobilenet --input-size 32 --epochs 1 --registry "
      "registry ";
  EXPECT_THAT(Refusal(train + "--name bad"),
              AllOf(HasSubstr("cannot download timm/mobilenetv1"), HasSubstr("--weights")));
  const std::string folder = Path("hub/timm/mobilenetv1_100.ra4_e3600_r224_in1k/resolve/main");
  Must(MakeFolders(folder));
  WriteBackboneWeights(folder + "/model.safetensors", "mobilenet");
  EXPECT_THAT(Run(train + "--name first").err, HasSubstr("downloading timm/mobilenetv1"));
  MustRun("truncate -s 100000 cache/hub/models--timm--*/blobs/*");
  EXPECT_THAT(Run(train + "--name mended").err, AllOf(HasSubstr("SHA-256"), HasSubstr("download")));
  MustRun("rm -r hub\n" + train + "--name second");
  EXPECT_EQ(ManifestOf("first").sha256().at("network.safetensors"),
            ManifestOf("second").sha256().at("network.safetensors"));
}

TEST_F(Networks, TheHubIsReachedThroughAMirrorWithATokenAndHeldToThePin) {
  // It redirects to itself and then to a store on another port, which must not get the token.
  Write("mirror.py", R"(
import http.server, sys, threading
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        token, stored = self.headers["Authorization"], self.server is store
        if token != (None if stored else "Bearer secret"):
            return self.send_error(401)
        self.send_response(200 if stored else 307)
        self.send_header("X-Repo-Commit", 40 * "a")
        self.send_header("Location", f"http://127.0.0.1:{store.server_port}/" if self.path == "/moved" else "/moved")
        self.end_headers()
        if stored:
            self.wfile.write(open("served", "rb").read())
mirror, store = (http.server.HTTPServer(("127.0.0.1", 0), Handler) for _ in range(2))
threading.Thread(target=store.serve_forever, daemon=True).start()
print("port", mirror.server_port, file=sys.stderr, flush=True)
mirror.serve_forever())");
  Process mirror(Path(""), "exec python mirror.py");
  const std::string train =
      "export no_proxy=127.0.0.1 HF_HUB_CACHE=$PWD/cache HF_ENDPOINT=http://127.0.0.1:" +
      mirror.AwaitLine("port ") +
      "\nHF_TOKEN=secret rb-trainer train set.fits --input-size 32 --epochs 1 "
      "--registry registry --name m --recipe ";
  WriteBackboneWeights(Path("served"), "mobilenet");
  MustRun(train + "mobilenet");
  MustRun("cmp served cache/models--timm--mobilenetv1*/snapshots/aaaa*/model.safetensors");
  MustRun("rm cache/*/blobs/*; printf x | dd of=served bs=1 seek=999999 conv=notrunc");
  EXPECT_THAT(Refusal(train + "mobilenet"), HasSubstr("its SHA-256 is"));
  fs::remove(Path("served"));
  WriteBackboneWeights(Path("served"), "mobilenet_v2");
  EXPECT_THAT(Refusal(train + "mobilenet_v2"), HasSubstr("and not 55ea4fb3"));
  EXPECT_THAT(Refusal(train + "xception"),
              AllOf(HasSubstr("legacy_xception"), HasSubstr("--weights")));
}

TEST_F(Networks, CudaWithoutAGpuIsRefusedWithTheCause) {
  const std::string hidden = "CUDA_VISIBLE_DEVICES= ";
  for (const std::string& command : {Trainer("train set.fits --device cuda", "bad"),
                                     std::string("rb-server --registry . --device cuda")}) {
    EXPECT_THAT(Refusal(hidden + command), AllOf(HasSubstr("--device cuda"), HasSubstr("GPU")));
  }
}

TEST_F(Networks, EveryArchitectureTrainsAndScoresOnTheBestDevice) {
  const std::string out = MustRun(WhyUnavailable(Device::kCuda).empty() ? "rb-device-check cuda"
                                                                        : "rb-device-check cpu");
  EXPECT_EQ(std::ranges::count(out, '\n'), 12) << out;
}

// On its own training rows a forest is perfect, and would take the whole vote.
TEST_F(Networks, AnEnsembleIsFittedAndMeasuredOnlyOnScoresThatWereHeldOut) {
  TrainForestAndAnn();
  MustRun(Trainer("ensemble forest ann --weights 5 0", "alone") +
          Trainer("ensemble forest ann --weights 5 0 --validation set.fits", "again") +
          Trainer("ensemble forest ann --fit set.fits", "fitted"));
  const v1::Manifest forest = ManifestOf("forest");
  ASSERT_LT(forest.test().auc(), 0.999);
  for (const char* name : {"alone", "again"}) {
    EXPECT_EQ(ManifestOf(name).test().auc(), forest.test().auc());
    EXPECT_EQ(ManifestOf(name).test().f1(), forest.test().f1());
    EXPECT_EQ(ManifestOf(name).threshold().value(), forest.threshold().value());
  }
  EXPECT_LT(ManifestOf("fitted").test().auc(), 0.9999);
  EXPECT_GT(ManifestOf("fitted").test().auc(), forest.test().auc() - 0.01);
  const auto figures =
      nlohmann::json::parse(MustRun("rb-trainer evaluate set.fits --registry registry --model "
                                    "fitted --allow-overlap --format json"));
  EXPECT_EQ(figures["rows_overlapping_training"], 400);
}

TEST_F(Networks, MembersFromDifferentSetsVoteAndAreMeasuredOnRowsThatAreNewToThem) {
  WriteStampSet(Path("other.fits"), {.planes = {Plane::kDifference}, .seed = 2});
  TrainForestAndAnn();
  MustRun(Trainer("train other.fits --recipe forest --trees 30", "other"));
  EXPECT_THAT(Run(Trainer("ensemble ann other", "soft")).err, HasSubstr("--validation SET"));
  EXPECT_FALSE(ManifestOf("soft").has_test());
  EXPECT_NEAR(ManifestOf("soft").threshold().value(),
              (ManifestOf("ann").threshold().value() + ManifestOf("other").threshold().value()) / 2,
              1e-6);
  MustRun(Trainer("ensemble ann other --fit set.fits", "fitted"));
  EXPECT_EQ(ManifestOf("fitted").test().real_rows(), 100);

  // That one kept no scores of its own, so every row of its set counts as trained on.
  EXPECT_THAT(Refusal(Trainer("ensemble soft forest --fit set.fits", "bad")),
              HasSubstr("rows that a member trained on do not count"));
  for (const auto& [arguments, cause] :
       std::map<std::string, std::string>{{"ann", "at least two"},
                                          {"ann ann@1", "named twice"},
                                          {"ann absent", "there is no model"},
                                          {"ann other --weights 1", "2 models but 1 weights"},
                                          {"ann other --weights 0 0", "every weight is 0"},
                                          {"ann other --weights 1 nan", "not a number"},
                                          {"ann other --weights 1 1 --fit set.fits", "excludes"}}) {
    EXPECT_THAT(Refusal(Trainer("ensemble " + arguments, "bad")), HasSubstr(cause));
  }
}

TEST_F(Networks, AMemberWithNoRecordHidesNoOthersAndOrderDoesNotMatter) {
  TrainForestAndAnn();
  // The same first stamps in another file.
  WriteStampSet(Path("again.fits"), {.groups = 9});
  MustRun("cp -r '" SOURCE_DIR "/tests/fixtures/format-1/registry/tiny' registry\n" +
          Trainer("ensemble forest tiny", "mixed") + Trainer("ensemble ann forest", "two") +
          Trainer("ensemble tiny forest ann --weights 0 2 2", "three"));
  const Ran refused = Run(Trainer("ensemble mixed tiny --fit again.fits", "bad"));
  EXPECT_THAT(refused.err, AllOf(HasSubstr("only 0 real"), HasSubstr("tiny@1 has no full record")));
  EXPECT_EQ(ManifestOf("two").sha256().at("held_out.bin"),
            ManifestOf("three").sha256().at("held_out.bin"));
}

TEST_F(Networks, ScanSaysWhatToDoWhenTheModelNeedsAReference) {
  MustRun(Trainer("train set.fits --epochs 1", "cnn") + "rb-trainer simulate --out sky --count 1");
  StartServer();
  const Ran ran =
      Client("scan --science sky/science/0001.fits --difference sky/difference/0001.fits");
  EXPECT_EQ(ran.status, 2);
  EXPECT_THAT(ran.err, AllOf(HasSubstr("give --reference"), HasSubstr("--recipe forest")));
}

size_t FitsEnded(const std::string& log) {
  size_t count = 0;
  for (size_t at = 0; (at = log.find("ann: kept epoch", at)) != std::string::npos; ++at) ++count;
  return count;
}

TEST_F(Networks, AKilledStudyTrainsNothingTwiceAndEndsWithTheSameTable) {
  const std::string study =
      "exec rb-trainer study set.fits --recipe ann --batch-size 32,64 --epochs 3 --beside forest "
      "--trees 10 --name paper --registry ";
  const Ran whole = Run(study + "whole");
  ASSERT_EQ(whole.status, 0) << whole.err;
  EXPECT_EQ(FitsEnded(whole.err), 10 * 5 + 5);
  EXPECT_THAT(whole.out, AllOf(HasSubstr("ann, batch 32, rotation"), HasSubstr("\nforest"),
                               HasSubstr("soft vote"), HasSubstr("weighted vote")));

  Process(Path(""), study + "registry").AwaitLine("training ann, batch 32, hflip: fold 3");
  const size_t forests = 5;
  const size_t kept =
      std::stoi(MustRun("find registry/.study-paper -name 'scores-*' | wc -l")) - forests;
  ASSERT_GE(kept, 17);
  ASSERT_FALSE(fs::exists(Path("registry/paper-weighted")));
  const Ran resumed = Run(study + "registry --threads 1");
  EXPECT_EQ(FitsEnded(resumed.err), 55 - kept);
  EXPECT_EQ(resumed.out, whole.out);

  const Ran again = Run(study + "registry --format csv");
  EXPECT_THAT(again.err, AllOf(Not(HasSubstr("training ")), HasSubstr("published already")));
  EXPECT_FALSE(fs::exists(Path("registry/paper-soft/2")));
  const std::vector<Row> rows = ParseCsv(again.out);
  ASSERT_EQ(rows.size(), 13 * 5);
  EXPECT_NEAR(std::stod(rows[55].at("auc")), ManifestOf("paper-soft").test().auc(), 1e-5);
  EXPECT_LT(std::stod(rows[56].at("auc")), std::stod(rows[55].at("auc"))) << "noise must hurt";
  StartServer();
  EXPECT_THAT(Client("models").out, AllOf(HasSubstr("paper-soft"), HasSubstr("paper-weighted")));

  EXPECT_EQ(FitsEnded(Run(study + "registry --seed 2 --augmentation none").err), 2 * 5 + 1);
  EXPECT_TRUE(fs::exists(Path("registry/paper-soft/2")));
}

}  // namespace
}  // namespace rbserve
