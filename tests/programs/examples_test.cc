// The examples for pipeline authors must answer as rb-client does.

#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "examples/cpp/rbserve_client.h"
#include "tests/support/alerts.h"
#include "tests/support/onnx_models.h"
#include "tests/support/programs.h"
#include "tests/support/sky.h"

namespace rbserve {
namespace {

using Json = nlohmann::json;

constexpr const char* kPython = "PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=. python '" SOURCE_DIR "'/";

std::vector<Json> Lines(const std::string& text) {
  std::vector<Json> lines;
  for (const std::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty()))
    lines.push_back(Json::parse(line));
  return lines;
}

class Examples : public ProgramTest {
 protected:
  // The model's score is the sigmoid of the difference's central pixel over its norm, so any slip
  // in a position or a sign shows.
  void SetUp() override {
    Write("centre.onnx", PickingModel("3, 21, 21", 2 * 441 + 220).SerializeAsString());
    MustRun(
        "rb-trainer import-model centre.onnx --scaling l2 --registry registry --name centre\n"
        "protoc -I '" SOURCE_DIR
        "/proto' --python_out=. --grpc_python_out=. "
        "--plugin=protoc-gen-grpc_python=$(which grpc_python_plugin) rbserve/v1/scorer.proto");
    StartServer();
  }
  Ran Python(const std::string& arguments, const std::string& server) {
    return Run(absl::StrCat(kPython, "examples/python/score.py --server ", server, " ", arguments));
  }
  std::vector<Json> ExpectPythonToAgree(const std::string& arguments, size_t rows) {
    const Ran ran = Python(arguments, address());
    std::vector<Json> theirs = Lines(ran.out);
    const Ran client = Client("score --format json " + arguments);
    const std::vector<Json> ours = Lines(client.out);
    EXPECT_EQ(ran.status, client.status) << ran.err;
    EXPECT_THAT((std::array{theirs.size(), ours.size()}), testing::Each(rows));
    for (size_t i = 0; i < std::min(theirs.size(), ours.size()); ++i) {
      EXPECT_EQ(theirs[i]["error"].is_null(), ours[i]["error"].is_null()) << theirs[i];
      if (!ours[i]["error"].is_null()) continue;
      EXPECT_EQ(theirs[i]["id"], ours[i]["id"]);
      EXPECT_EQ(theirs[i]["score"].get<float>(), ours[i]["score"].get<float>()) << ours[i];
      EXPECT_EQ(theirs[i]["flags"], ours[i]["flags"]);
    }
    return theirs;
  }

  const std::string corner = Gzip(FitsOf(StarStamp(40, 43, {9, 12})));
  const std::string faded = RubinCutout(Negated(StarStamp(30, 30, {13, 18})), {13.2, 17.9});
};

TEST_F(Examples, PythonScoresArraysAndPackets) {
  std::string rows;
  for (int i = 0; i < 3 * 1100; ++i)
    rows += BigEndian((i == 5 ? Image(22, 22) : NoisySky(22, 22, 0, i)).pixels());
  Write("a.npy", Npy(">f4", "1100, 3, 22, 22", rows));
  EXPECT_THAT(ExpectPythonToAgree("a.npy", 1100)[1]["error"].get<std::string>(),
              HasSubstr("constant"));

  Write("packets/0",
        ZtfAlert{.xpos = 9.2, .ypos = 11.8, .isdiffpos = "f", .cutout = corner}.Packet());
  Write("packets/1",
        RubinAlert{.is_negative = true, .science = faded, .reference = faded, .difference = faded}
            .Packet());
  Write("packets/2", ZtfAlert().Packet());
  Write("packets/3", ZtfAlert{.cutout = corner.substr(0, 50)}.Packet());
  Write("packets/4", ZtfAlert{.cutout = corner}.Packet().substr(0, 3000));
  Write("packets/5", AvroHeader(R"("long")") + AvroBlockOf({"\x02"}));
  Write("packets/6", ZtfAlert{.cutout = FitsOf(StarStamp(41, 41, {21, 21}))}.Packet());
  Write("alert.avsc", RubinSchema());
  const std::vector<Json> results = ExpectPythonToAgree("--schema alert.avsc packets/*", 7);
  for (const int peak : {0, 1, 6}) EXPECT_GT(results.at(peak)["score"].get<float>(), 0.57);
}

TEST_F(Examples, RealAlertsScoreAlikeFromPythonAndAsLivePackets) {
  SKIP_WITHOUT_SAMPLES();
  fs::create_directory_symlink(Sample("alerts"), Path("alerts"));
  ExpectPythonToAgree("alerts/*", 41);
  MustRun(absl::StrCat(kPython, "tests/python/frame_packets.py alerts/rubin-7-records.avro live"));
  ExpectPythonToAgree("--schema alert.avsc live/*", 7);
  EXPECT_EQ(Client("score --schema alert.avsc live").out,
            Client("score alerts/rubin-7-records.avro").out);
}

TEST_F(Examples, CppScoresArraysAndAlerts) {
  EXPECT_THAT(MustRun("'" CPP_EXAMPLE "' " + address()),
              testing::MatchesRegex("star: 0.5[0-9]* real\nblank: no score: .*constant\n"));
  v1::ScoreBatchResponse response;
  const std::vector candidates = {
      rbserve_client::ZtfCandidate(1, 9.2, 11.8, {corner, corner, corner}),
      rbserve_client::RubinCandidate(2, true, {faded, faded, faded}),
      rbserve_client::RubinCandidate(3, true, {faded, "", faded})};
  ASSERT_TRUE(rbserve_client::Client(address(), "", std::chrono::seconds(30))
                  .Score(candidates, response)
                  .ok());
  Write("0", ZtfAlert{.xpos = 9.2, .ypos = 11.8, .cutout = corner}.Packet());
  Write("1",
        RubinAlert{.is_negative = true, .science = faded, .reference = faded, .difference = faded}
            .Packet());
  Write("alert.avsc", RubinSchema());
  const std::vector<Json> expected =
      Lines(Client("score --format json --schema alert.avsc 0 1").out);
  for (const int i : {0, 1})
    EXPECT_EQ(response.results(i).prediction().score(), expected.at(i)["score"].get<float>());
  EXPECT_THAT(response.results(2).error(), StartsWith("the model needs a reference stamp"));
}

TEST_F(Examples, BothRetryAndBothKeepTheirDeadline) {
  Process flaky(Path(""), absl::StrCat("exec env ", kPython, "tests/python/flaky_server.py"));
  const std::string server = flaky.AwaitLine("listening on ");
  // Larger than gRPC would keep for a retry by default.
  const std::vector<float> pixels = Ramp(3 * 400 * 400);
  Write("a.npy", Npy("<f4", "1, 3, 400, 400", AsBytes(pixels)));
  const Ran retried = Python("a.npy", server);
  EXPECT_EQ(Lines(retried.out).at(0)["score"], 0.25) << retried.err;
  const Ran late = Python("a.npy --model slow --deadline 0.3", server);
  EXPECT_EQ(late.status, 2);
  EXPECT_THAT(late.err, HasSubstr("DEADLINE_EXCEEDED"));

  std::vector<v1::Candidate> candidates(1);
  *candidates[0].mutable_difference() = rbserve_client::ArrayStamp(pixels, 1200, 400);
  v1::ScoreBatchResponse response;
  EXPECT_TRUE(rbserve_client::Client(server, "", std::chrono::seconds(30))
                  .Score(candidates, response)
                  .ok());
  EXPECT_EQ(rbserve_client::Client(server, "slow", std::chrono::milliseconds(300))
                .Score(candidates, response)
                .error_code(),
            grpc::StatusCode::DEADLINE_EXCEEDED);
}

}  // namespace
}  // namespace rbserve
