// Alerts, through the real programs.

#include "tests/support/alerts.h"

#include <grpcpp/grpcpp.h>

#include <condition_variable>

#include "absl/strings/str_cat.h"
#include "rbserve/v1/scorer.grpc.pb.h"
#include "tests/support/programs.h"
#include "tests/support/sky.h"
#include "trainer/learn/dataset.h"

namespace rbserve {
namespace {

std::string StarRecord(int64_t candid) {
  return ZtfAlert{.candid = candid, .cutout = Gzip(FitsOf(StarStamp(63, 63, {32, 32})))}.Record();
}

class AlertPrograms : public ProgramTest {
 protected:
  void ServeSmallModel() {
    TrainSmallModel();
    StartServer();
  }
  // With a cap on the memory that it may take, except under ASan, which maps terabytes.
  Ran CappedClient(const std::string& arguments) {
#ifdef __SANITIZE_ADDRESS__
    return Client(arguments);
#else
    return Run("ulimit -d 400000 -s 1024; MALLOC_ARENA_MAX=2 rb-client " + arguments +
               " --server " + address());
#endif
  }
};

TEST_F(AlertPrograms, OneCorruptFileAmong240CostsOneRow) {
  ServeSmallModel();
  for (int i = 0; i < 240; ++i) {
    Write(absl::StrCat("night/", 1000 + 2 * i, ".avro"),
          AvroHeader(ZtfSchema()) + AvroBlockOf({StarRecord(1000 + 2 * i)}));
  }
  Write("night/1101.avro", Must(ReadFile(Path("night/1100.avro"))).substr(0, 20'000));
  const Ran ran = Client("score night");
  EXPECT_EQ(ran.status, 1);
  std::vector<Row> rows = ParseCsv(ran.out);
  ASSERT_EQ(rows.size(), 241);
  EXPECT_EQ(rows[51].at("id"), "night/1101.avro");
  EXPECT_EQ(rows[51].at("score"), "");
  EXPECT_THAT(rows[51].at("error"), HasSubstr("cut off"));
  rows.erase(rows.begin() + 51);
  for (int i = 0; i < 240; ++i) {
    EXPECT_EQ(rows[i].at("id"), absl::StrCat(1000 + 2 * i));
    EXPECT_EQ(rows[i].at("verdict"), "real");
  }
}

TEST_F(AlertPrograms, HostileFilesAreRefusedUnderAMemoryCap) {
  ServeSmallModel();
  const std::string header = AvroHeader(ZtfSchema());
  const std::string zeros(100 << 20, '\0');
  const std::string fits = FitsOf(NoisySky(63, 63));
  const std::string packed = Gzip(zeros);
  std::string members = Gzip(fits);
  for (int i = 0; i < 40; ++i) members += packed;
  const std::vector<std::pair<std::string, std::string>> files = {
      {(header + AvroBlockOf({StarRecord(1)})).substr(0, 9000), "cut off"},
      {ZtfAlert{.cutout = packed}.Packet(), "limit is 8388608"},
      {members, "that its headers call for"},
      {Gzip(PrimaryHdu(-32, {16'000, 16'000}, "")) + packed, "whole frame"},
      {AvroHeader(ZtfSchema(), "deflate") + AvroBlockOf({zeros}, "deflate"), "limit of 67108864"},
      {header + AvroLong(1) + AvroLong(1LL << 35) + StarRecord(1).substr(0, 9000),
       "claims 34359738368"},
      {header + AvroBlockOf({AvroLong(1) + AvroLong(1LL << 35)}), "claims 34359738368"},
      {"Obj\x01" + AvroLong(1) + AvroLong(1LL << 35), "claims 34359738368"},
      {AvroHeader(std::string(2'000'000, '[')), "nested deeper"}};
  for (size_t i = 0; i < files.size(); ++i) Write(absl::StrCat("bad/", i), files[i].first);
  const Ran ran = CappedClient("score bad");
  EXPECT_EQ(ran.status, 2) << ran.err;
  const std::vector<Row> rows = ParseCsv(ran.out);
  ASSERT_EQ(rows.size(), files.size()) << ran.err;
  for (size_t i = 0; i < files.size(); ++i)
    EXPECT_THAT(rows[i].at("error"), HasSubstr(files[i].second));
}

TEST_F(AlertPrograms, ANightThatIsLargerThanMemoryIsScored) {
  ServeSmallModel();
  const std::string record =
      ZtfAlert{.cutout = Gzip(
                   PrimaryHdu(8, {400, 400}, std::string(80'200, 'a') + std::string(79'800, 'b')))}
          .Record();
  // As pixels, the differences alone are 640 MB.
  Write("night.avro", AvroHeader(ZtfSchema()) + AvroBlockOf(std::vector(1000, record)));
  const Ran ran = CappedClient("score night.avro");
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_EQ(ParseCsv(ran.out).size(), 1000);
}

// Answers no request until three wait, and then the last first. A score is its stamp's first pixel.
class SlowScorer : public v1::Scorer::Service {
 public:
  grpc::Status ListModels(grpc::ServerContext*, const v1::ListModelsRequest*,
                          v1::ListModelsResponse* response) override {
    response->add_models()->add_planes("difference");
    return grpc::Status::OK;
  }
  grpc::Status ScoreBatch(grpc::ServerContext*, const v1::ScoreBatchRequest* request,
                          v1::ScoreBatchResponse* response) override {
    if (request->candidates().empty()) return grpc::Status::OK;
    for (const v1::Candidate& candidate : request->candidates()) {
      response->add_results()->mutable_prediction()->set_score(
          FromBytes<float>(candidate.difference().pixels().data())[0]);
    }
    std::unique_lock lock(mutex_);
    const int number = arrived_++;
    changed_.notify_all();
    const auto its_turn = [&] { return arrived_ >= 3 && answered_ >= 2 - number; };
    if (!changed_.wait_for(lock, std::chrono::seconds(20), its_turn))
      return grpc::Status::CANCELLED;
    ++answered_;
    changed_.notify_all();
    return grpc::Status::OK;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  int arrived_ = 0;
  int answered_ = 0;
};

TEST_F(AlertPrograms, SeveralRequestsAreInFlightAndRowsKeepTheirOrder) {
  SlowScorer scorer;
  int port = 0;
  const auto server = grpc::ServerBuilder()
                          .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
                          .RegisterService(&scorer)
                          .BuildAndStart();
  Write("a.npy", Npy("<f4", "50, 4, 4", AsBytes(Ramp(800, 0))));
  const std::vector<Row> rows =
      ParseCsv(MustRun(absl::StrCat("rb-client score a.npy --server 127.0.0.1:", port)));
  ASSERT_EQ(rows.size(), 50);
  for (int i = 0; i < 50; ++i) EXPECT_EQ(rows[i].at("score"), absl::StrCat(16 * i));
}

TEST_F(AlertPrograms, ImportSetTakesAnyMixAndStoresSourcesCentredAndUpright) {
  Image cut = NoisySky(63, 43);
  cut(31, 11) = 777;
  Write("real/ztf.avro", ZtfAlert{.ypos = 12.3, .cutout = Gzip(FitsOf(cut))}.Packet());
  Image dip = NoisySky(30, 30);
  dip(13, 15) = -888;
  const std::string cutout = RubinCutout(dip, {14.2, 15.8});
  Write(
      "packet",
      RubinAlert{.is_negative = true, .science = cutout, .reference = cutout, .difference = cutout}
          .Packet());
  Write("alert.avsc", RubinSchema());
  Write("bogus/a.npy", Npy("<f4", "2, 3, 29, 29", AsBytes(Ramp(6 * 29 * 29))));
  Write("bogus/null.avro", ZtfAlert().Packet());
  const Ran ran = Run(
      "rb-trainer import-set --real real packet --bogus bogus --schema alert.avsc --out set.fits");
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.err, HasSubstr("null.avro:0: cutoutDifference is null"));
  const Dataset data = Must(Dataset::Open({Path("set.fits")}));
  ASSERT_EQ(data.index().rows.size(), 4);
  EXPECT_EQ(Must(data.Read(0))[Plane::kDifference](14, 14), 777);
  EXPECT_EQ(Must(data.Read(1))[Plane::kDifference](14, 14), 888);
  EXPECT_EQ(Must(data.Read(1))[Plane::kScience](14, 14), -888);
}

TEST_F(AlertPrograms, LabelsGoToAlertsByTheirIds) {
  Write("a.avro", AvroHeader(ZtfSchema()) + AvroBlockOf({StarRecord(11), StarRecord(12)}));
  const auto import = [&](const std::string& labels) {
    Write("labels.csv", labels);
    return Run("rb-trainer import-set a.avro --labels labels.csv --out set.fits").err;
  };
  EXPECT_THAT(import("candid,label\n1.1E+1,1\n12,0\n"), HasSubstr("loses digits"));
  EXPECT_THAT(import("candid,label\n13,1\n12,0\n"), HasSubstr("no row for the alert 11"));
  EXPECT_THAT(import("candid,label\n11,1\n12,0\n11,0\n"), HasSubstr("line 4: 11 has both labels"));
  import("candid,label\n12,1\n99,1\n11,0\n");
  const Dataset data = Must(Dataset::Open({Path("set.fits")}));
  EXPECT_THAT((std::array{data.index().rows.at(0).real, data.index().rows.at(1).real}),
              ElementsAre(false, true));
}

TEST_F(AlertPrograms, LabelsAreNotPairedWithTheAlertsOfADamagedFile) {
  const std::string good = AvroBlockOf({StarRecord(1)});
  Write("a.avro", AvroHeader(ZtfSchema()) + good + AvroBlockOf({"x", "y"}) + good);
  Write("labels.csv", "label\n1\n0\n0\n");
  const Ran ran = Run("rb-trainer import-set a.avro --labels labels.csv --out set.fits");
  EXPECT_EQ(ran.status, 2);
  EXPECT_THAT(ran.err, HasSubstr("damaged"));
}

TEST_F(AlertPrograms, TheClientLinksNoModelsRuntime) {
  EXPECT_THAT(MustRun("ldd $(which rb-client)"),
              AllOf(HasSubstr("libgrpc"), Not(testing::ContainsRegex("libtorch|libonnx"))));
}

TEST_F(AlertPrograms, ImportedBraaiGivesItsOwnScoreForEveryRealAlert) {
  SKIP_WITHOUT_SAMPLES();
  fs::create_directory_symlink(Sample(""), Path("data"));
  MustRun(
      "rb-trainer import-model data/braai/braai_d6_m9.onnx --preprocess braai --registry registry "
      "--name braai");
  StartServer();
  const Ran ran = Client("score data/ztf data/alerts");
  // Those ten are Rubin's, whose stamps are too small for braai.
  EXPECT_THAT(ran.err, AllOf(HasSubstr("10 of 281 rows"), HasSubstr("needs 63×63")));
  std::map<std::string, double> scores;
  for (const Row& row : ParseCsv(ran.out)) {
    if (row.at("error").empty()) scores[row.at("id")] = std::stod(row.at("score"));
  }
  std::string table = Must(ReadFile(Sample("braai/expected.csv")));
  std::erase(table, '\r');
  const std::vector<Row> expected = ParseCsv(table);
  ASSERT_EQ(expected.size(), 271);
  for (const Row& row : expected) {
    EXPECT_NEAR(scores.at(row.at("candid")), std::stod(row.at("braai_d6_m9")), 1e-5)
        << row.at("file");
  }
}

}  // namespace
}  // namespace rbserve
