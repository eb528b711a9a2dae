// The gRPC API of a real rb-server, over loopback.

#include "common/base/parallel.h"
#include "common/kinds/kinds.h"
#include "common/model/score.h"
#include "common/registry/version.h"
#include "common/wire/wire.h"
#include "tests/server/real_server.h"
#include "tests/support/alerts.h"
#include "tests/support/sky.h"
#include "trainer/sets/set_reader.h"

namespace rbserve {
namespace {

class Service : public ServerTest {
 protected:
  void SetUp() override { TrainSmallModel(); }
};

v1::Candidate WithCutout(const std::string& fits) {
  v1::Candidate candidate;
  candidate.mutable_difference()->set_fits(fits);
  return candidate;
}

TEST_F(Service, ACutoutScoresAsItsPixelsDo) {
  Connect();
  const auto score = [&](const v1::Candidate& candidate) {
    return Must(Score(candidate)).result().prediction().score();
  };
  const Image star = StarStamp(30, 30, {11, 13});
  v1::Candidate placed = Wire(star);
  placed.mutable_position()->set_x(11);
  placed.mutable_position()->set_y(13);
  ASSERT_GT(score(placed), score(Wire(star)) + 0.2);
  EXPECT_EQ(score(WithCutout(Gzip(FitsOf(star)))), score(Wire(star)));
  // Another cutout's CRPIX is its parent frame's.
  EXPECT_EQ(score(WithCutout(FitsOf(star, {{"CRPIX1", "11"}, {"CRPIX2", "13"}}))),
            score(Wire(star)));
  EXPECT_EQ(score(WithCutout(RubinCutout(star, {11.2, 12.7}))), score(placed));
  v1::Candidate overridden = WithCutout(RubinCutout(star, {20, 20}));
  *overridden.mutable_position() = placed.position();
  EXPECT_EQ(score(overridden), score(placed));
}

TEST_F(Service, CutoutsAreLimitedEachAndTogether) {
  Connect();
  v1::ScoreBatchRequest request;
  *request.add_candidates() = WithCutout(Gzip(std::string(9 << 20, ' ')));
  *request.add_candidates() = WithCutout(Gzip(FitsOf(NoisySky(29, 29))).substr(0, 999));
  *request.add_candidates() = Star();
  const v1::ScoreBatchResponse response = Must(ScoreBatch(request));
  EXPECT_THAT(response.results(0).error(), HasSubstr("9437184 bytes but the limit is 8388608"));
  EXPECT_THAT(response.results(1).error(), HasSubstr("cut off"));
  EXPECT_TRUE(response.results(2).prediction().real());

  const v1::Candidate large = WithCutout(Gzip(FitsOf(Image(512, 512))));
  for (int i = 0; i < 130; ++i) *request.add_candidates() = large;
  EXPECT_TRUE(absl::IsResourceExhausted(ScoreBatch(request).status()));
}

TEST_F(Service, ScoresAStarRealAndAHotPixelBogus) {
  Connect();
  v1::Candidate star = Star();
  star.set_id("=1234567890123456789,\"x\"");
  const v1::ScoreResponse response = Must(Score(star));
  EXPECT_EQ(response.model(), "small");
  EXPECT_EQ(response.version(), 1);
  EXPECT_EQ(response.result().id(), star.id());
  EXPECT_GT(response.result().prediction().score(), response.threshold());
  EXPECT_TRUE(response.result().prediction().real());
  EXPECT_FALSE(response.result().prediction().has_uncertainty());
  Image hot = NoisySky(29, 29);
  hot(14, 14) = 900;
  EXPECT_FALSE(Must(Score(Wire(hot))).result().prediction().real());
}

TEST_F(Service, ScoresEqualTheTrainersAloneOrInAnyBatchAndFromManyCallers) {
  Connect();
  const auto set = Must(SetReader::Open(Path("set.fits")));
  const auto read = [&](size_t i) { return set->Read(i % set->index().rows.size()); };
  const LoadedVersion loaded = Must(LoadVersion(Path("registry/small/1"), DecodeModel));
  const auto expected = ScoreCandidates(*loaded.model, 1300, read);
  const std::array<int, 6> sizes = {1, 2, 100, 512, 513, 1300};
  ParallelFor(sizes.size(), sizes.size(), [&](size_t call) {
    v1::ScoreBatchRequest request;
    for (int i = 0; i < sizes[call]; ++i) {
      *request.add_candidates() = CandidateToWire(Must(read(i)), kAllPlanes);
    }
    const v1::ScoreBatchResponse response = Must(ScoreBatch(request));
    ASSERT_EQ(response.results_size(), sizes[call]);
    for (int i = 0; i < sizes[call]; ++i) {
      ASSERT_EQ(response.results(i).prediction().score(), expected[i]->score);
      if (i % 50 != 0) continue;
      ASSERT_EQ(Must(Score(request.candidates(i))).result().prediction().score(),
                expected[i]->score);
    }
  });
}

TEST_F(Service, ABadCandidateFailsAlone) {
  Connect();
  std::vector<std::pair<v1::Candidate, std::string>> bad = {
      {{}, "needs a difference"},
      {Wire(Image(29, 29, 1)), "constant"},
      {Wire(NoisySky(20, 29)), "position"},
      {Wire(Image(513, 1)), "513×1 but the limit is 512"},
      {Star(), "29×30 float32"},
      {Star(), "4294967295×29"},
      {Star(), "is not on"}};
  bad[4].first.mutable_difference()->mutable_pixels()->set_height(30);
  bad[5].first.mutable_difference()->mutable_pixels()->set_width(UINT32_MAX);
  bad[6].first.mutable_position()->set_x(NAN);
  v1::ScoreBatchRequest request;
  for (const auto& [candidate, cause] : bad) {
    const absl::Status alone = Score(candidate).status();
    EXPECT_TRUE(absl::IsInvalidArgument(alone));
    EXPECT_THAT(ErrorOf(alone), HasSubstr(cause));
    *request.add_candidates() = candidate;
    *request.add_candidates() = Star();
  }
  const v1::ScoreBatchResponse response = Must(ScoreBatch(request));
  for (size_t i = 0; i < bad.size(); ++i) {
    EXPECT_THAT(response.results(2 * i).error(), HasSubstr(bad[i].second));
    EXPECT_TRUE(response.results(2 * i + 1).prediction().real());
  }
}

TEST_F(Service, UncertaintyIsTheSpreadOverOrientations) {
  Connect();
  const Image stamp = StarStamp(21, 21, {12.5, 11});
  v1::ScoreBatchRequest request;
  request.set_with_uncertainty(true);
  for (int i = 0; i < kOrientations; ++i) *request.add_candidates() = Wire(Orient(stamp, i));
  const v1::ScoreBatchResponse response = Must(ScoreBatch(request));
  double mean = 0;
  double mean_square = 0;
  for (const v1::Result& result : response.results()) {
    mean += result.prediction().score() / 8.0;
    mean_square += std::pow(result.prediction().score(), 2) / 8;
  }
  const v1::Prediction& first = response.results(0).prediction();
  EXPECT_GT(first.uncertainty(), 0.01);
  EXPECT_NEAR(first.uncertainty(), std::sqrt(mean_square - mean * mean), 1e-5);
  EXPECT_EQ(first.score(), Must(Score(Wire(stamp))).result().prediction().score());
}

TEST_F(Service, CompressedRequestsScoreTheSame) {
  Connect();
  v1::ScoreBatchRequest request;
  for (int i = 0; i < 600; ++i) {
    *request.add_candidates() = Wire(StarStamp(29, 29, {15, 15}, i % 3));
  }
  const std::string plain = Must(ScoreBatch(request)).SerializeAsString();
  for (const auto compression : {GRPC_COMPRESS_GZIP, GRPC_COMPRESS_DEFLATE}) {
    EXPECT_TRUE(Must(ScoreBatch(request, compression)).SerializeAsString() == plain);
  }
}

TEST_F(Service, Limits) {
  Connect();
  v1::ScoreBatchRequest request;
  const v1::Candidate star = Star();
  for (int i = 0; i < kMaxCandidates; ++i) *request.add_candidates() = star;
  EXPECT_TRUE(Must(ScoreBatch(request)).results(kMaxCandidates - 1).prediction().real());
  request.add_candidates();
  EXPECT_THAT(ErrorOf(ScoreBatch(request)), HasSubstr("10001 candidates but the limit is 10000"));

  request.Clear();
  request.add_candidates()->mutable_science()->mutable_pixels()->mutable_data()->resize(
      kMaxRequestBytes);
  for (const auto compression : {GRPC_COMPRESS_NONE, GRPC_COMPRESS_GZIP}) {
    const absl::Status refused = ScoreBatch(request, compression).status();
    // gRPC's own refusal would come only after it had inflated the whole request.
    EXPECT_EQ(ErrorOf(refused).find("inflate") != std::string::npos,
              compression != GRPC_COMPRESS_NONE);
    EXPECT_TRUE(absl::IsResourceExhausted(refused)) << refused;
    EXPECT_THAT(ErrorOf(refused), HasSubstr("134217728"));
  }
  EXPECT_TRUE(Score(star).ok());
}

TEST_F(Service, VersionsLabelsAndADamagedVersion) {
  MustRun(R"(
    for seed in 2 3 4; do
      rb-trainer train set.fits --recipe forest --trees 5 --seed $seed --registry registry --name small
    done
    rb-trainer label small@3 canary --registry registry
    echo >>registry/small/4/forest.bin)");
  Connect();
  EXPECT_EQ(Must(Score(Star(), "small")).version(), 1);
  EXPECT_EQ(Must(Score(Star(), "small@2")).version(), 2);
  EXPECT_EQ(Must(Score(Star(), "small@canary")).version(), 3);
  EXPECT_EQ(Must(Score(Star(), "small@latest")).version(), 3);
  EXPECT_TRUE(absl::IsFailedPrecondition(Score(Star(), "small@4").status()));
  const absl::Status unknown = Score(Star(), std::string(100'000, 'x')).status();
  EXPECT_TRUE(absl::IsNotFound(unknown));
  EXPECT_THAT(ErrorOf(unknown), HasSubstr("the models are: small"));

  const std::vector<Row> listed = ParseCsv(Client("models").out);
  ASSERT_EQ(listed.size(), 3);
  EXPECT_EQ(listed[2].at("labels"), "canary");
  EXPECT_EQ(listed[0].at("planes"), "difference");
  EXPECT_EQ(listed[0].at("size"), "21");
  EXPECT_THAT(Run("rb-trainer label small@4 stable --registry registry").err,
              HasSubstr("checksum"));
}

TEST_F(Service, ANameCannotReachOutsideTheRegistry) {
  MustRun("cp -r registry/small outside; mkdir registry/small/x");
  Connect();
  for (const std::string& name :
       std::vector<std::string>{"../outside", "../outside@1", Path("outside"),
                                "small/../../outside", "small@../../outside/1", "small@x/../1",
                                "./small", "small/1", std::string("small\0", 6), "..", "..@1"}) {
    EXPECT_TRUE(absl::IsNotFound(Score(Star(), name).status())) << name;
  }
  EXPECT_THAT(server().Log(), Not(HasSubstr("outside")));
}

TEST_F(Service, GrpcurlWorksAsTheReadmeShows) {
  Connect();
  const std::string out =
      MustRun("cd '" SOURCE_DIR "'; grep '^grpcurl ' README.md | sed s/127.0.0.1:50051/" +
              address() + "/ | bash -e");
  EXPECT_THAT(out, AllOf(HasSubstr("rbserve.v1.Scorer\n"), HasSubstr("\"real\": true")));
  for (const std::string service : {"", "rbserve.v1.Scorer"}) {
    EXPECT_THAT(MustRun(R"(grpcurl -plaintext -d '{"service": ")" + service + "\"}' " + address() +
                        " grpc.health.v1.Health/Check"),
                HasSubstr("\"SERVING\""));
  }
}

TEST_F(Service, RefusesToStartWhereItWouldMislead) {
  Connect();
  const auto refusal = [&](const std::string& arguments) {
    const Ran ran = Run("timeout 60 rb-server " + arguments);
    EXPECT_EQ(ran.status, 2) << arguments;
    return ran.err;
  };
  const std::string port = address().substr(address().find(':'));
  EXPECT_THAT(refusal("--registry registry --listen " + address()), HasSubstr("in use"));
  EXPECT_THAT(refusal("--registry registry --listen localhost" + port), HasSubstr("in use"));
  // With no registry, this one could not listen even if the check were gone.
  EXPECT_THAT(refusal("--registry absent --listen 0.0.0.0:0"), HasSubstr("--plaintext"));
  EXPECT_THAT(refusal("--registry registry --listen 50051"), HasSubstr("HOST:PORT"));
  EXPECT_THAT(refusal("--registry absent"), HasSubstr("No such file"));
  EXPECT_THAT(refusal("--registry registry/small"), HasSubstr("NAME/VERSION/manifest.json"));
  EXPECT_THAT(refusal("--registry registry/small/1"), HasSubstr("inside a registry"));
  for (const std::string other : {"--health-listen ", "--metrics-listen "}) {
    EXPECT_THAT(refusal("--listen 127.0.0.1:0 " + other + address()), HasSubstr("in use"));
    EXPECT_THAT(refusal("--registry absent " + other + "0.0.0.0:0"), HasSubstr("--plaintext"));
  }
}

}  // namespace
}  // namespace rbserve
