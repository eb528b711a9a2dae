#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "common/formats/frame.h"
#include "tests/support/programs.h"
#include "tests/support/sky.h"

namespace rbserve {
namespace {

class ClientProgram : public ProgramTest {
 protected:
  void SetUp() override {
    TrainSmallModel();
    StartServer();
  }
  void Save(const std::string& name, const Frame& frame) {
    Must(WriteFrame(frame, Path(name), true));
  }
  Row OnlyRow(const std::string& arguments) {
    const std::vector<Row> rows = ParseCsv(Client(arguments).out);
    EXPECT_EQ(rows.size(), 1) << arguments;
    return rows.at(0);
  }
  std::string Refusal(const std::string& arguments) {
    const Ran ran = Client(arguments);
    EXPECT_EQ(ran.status, 2) << arguments;
    return ran.err;
  }
};

TEST_F(ClientProgram, ScoresInOrderAndGoesOnAfterBadInputs) {
  const Image star = StarStamp(29, 29, {15, 15});
  Save("=star, \"1\".fits", {star});
  Write("two.npy", Npy("<f4", "2, 29, 29",
                       absl::StrCat(AsBytes(Image(29, 29).pixels()), AsBytes(star.pixels()))));
  const Ran ran = Client("score two.npy absent.npy =star* sky/difference/0001.fits");
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.out,
              StartsWith("id,score,verdict,model,version,flags,error\ntwo.npy:0,,,small,1,,"));
  const std::vector<Row> rows = ParseCsv(ran.out);
  ASSERT_EQ(rows.size(), 5);
  EXPECT_THAT(rows[0].at("error"), HasSubstr("constant"));
  EXPECT_EQ(rows[1].at("id"), "two.npy:1");
  EXPECT_EQ(rows[1].at("verdict"), "real");
  EXPECT_THAT(rows[2].at("error"), HasSubstr("No such file"));
  EXPECT_EQ(rows[3].at("id"), "'=star, \"1\".fits");
  EXPECT_EQ(rows[3].at("score"), rows[1].at("score"));
  EXPECT_THAT(rows[4].at("error"), HasSubstr("rb-client scan"));

  const Ran json = Client("score --format json =star*");
  EXPECT_EQ(json.status, 0);
  EXPECT_EQ(nlohmann::json::parse(json.out)["id"], "=star, \"1\".fits");
  EXPECT_EQ(nlohmann::json::parse(json.out)["score"], std::stod(rows[1].at("score")));
  Save("latin\xe9.fits", {star});
  EXPECT_EQ(Client("score --format json latin*").status, 0);
}

TEST_F(ClientProgram, PositionSignAndThreshold) {
  Save("cut.fits", {StarStamp(20, 40, {4, 25})});
  Save("dip.fits", {Negated(StarStamp(20, 40, {4, 25}))});
  EXPECT_THAT(Refusal("score cut.fits"), HasSubstr("position"));
  const Row cut = OnlyRow("score --position 4,25 cut.fits");
  EXPECT_EQ(cut.at("flags"), "edge");
  EXPECT_GT(std::stod(cut.at("score")), 0.5);
  EXPECT_EQ(OnlyRow("score --position 4,25 dip.fits").at("flags"), "edge dip");
  EXPECT_EQ(OnlyRow("score --position 4,25 dip.fits --difference-is-dip").at("score"),
            cut.at("score"));
  const std::string score = "score --position 4,25 cut.fits --threshold ";
  EXPECT_EQ(OnlyRow(score + cut.at("score")).at("verdict"), "real");
  EXPECT_EQ(OnlyRow(score + "1").at("verdict"), "bogus");
  EXPECT_THAT(Refusal("score --position 4,25 --planes science cut.fits"),
              HasSubstr("needs a difference"));
}

TEST_F(ClientProgram, SplitsWorkThatPassesEitherLimitOfARequest) {
  const auto stamps = [&](int rows, int side) {
    std::string data;
    for (int row = 0; row < rows; ++row) {
      std::string stamp(side * side, 1);
      stamp[side * side / 2] += row % 7 != 3;
      data += stamp;
    }
    return Npy("|u1", absl::StrCat(rows, ", ", side, ", ", side), data);
  };
  Write("many.npy", stamps(10'500, 5));
  Write("large.npy", stamps(140, 511));
  const std::vector<Row> rows = ParseCsv(Client("score many.npy large.npy").out);
  ASSERT_EQ(rows.size(), 10'640);
  for (size_t i = 0; i < rows.size(); ++i) ASSERT_EQ(rows[i].at("score").empty(), i % 7 == 3) << i;
  EXPECT_EQ(rows.back().at("id"), "large.npy:139");
}

TEST_F(ClientProgram, ScanFindsANewSourceBestFirst) {
  ShareNoiseWithNoisySky();
  Image difference = NoisySky(300, 300);
  AddSource(difference, {220.4, 60.7}, 10'000, {.fwhm = 3.3});
  AddSource(difference, {4, 150}, 3000, {.fwhm = 3.3});
  AddTrack(difference, {50, 250}, 6, 0.5, 2000);
  Save("difference.fits", {difference});
  const Ran ran = Client("scan --science sky/science/0001.fits --difference difference.fits");
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_THAT(
      ran.out,
      StartsWith("id,score,verdict,model,version,flags,error,x,y,flux,snr,ra,dec,mag,mjd\n"));
  const std::vector<Row> rows = ParseCsv(ran.out);
  ASSERT_EQ(rows.size(), 3);
  EXPECT_TRUE(std::ranges::is_sorted(rows, std::greater(),
                                     [](const Row& row) { return std::stod(row.at("score")); }));
  // Both stars are real, and so small a forest may put either first.
  const bool edge_first = rows[0].at("flags") == "edge";
  const Row& star = rows[edge_first];
  EXPECT_EQ(star.at("verdict"), "real");
  EXPECT_NEAR(std::stod(star.at("x")), 220.4, 0.1);
  EXPECT_NEAR(std::stod(star.at("y")), 60.7, 0.1);
  EXPECT_NEAR(std::stod(star.at("mag")), 17, 0.1);
  EXPECT_EQ(star.at("mjd"), "60000.25");
  EXPECT_EQ(rows[!edge_first].at("flags"), "edge");
  EXPECT_EQ(rows[2].at("verdict"), "bogus");
}

TEST_F(ClientProgram, ScanOfAQuietFrameIsAnEmptyTable) {
  ShareNoiseWithNoisySky();
  Save("quiet.fits", {NoisySky(300, 300)});
  const Ran ran = Client("scan --science sky/science/0001.fits --difference quiet.fits");
  EXPECT_EQ(ran.status, 0);
  EXPECT_THAT(ran.out, StartsWith("id,"));
  EXPECT_THAT(ParseCsv(ran.out), IsEmpty());
}

TEST_F(ClientProgram, ScanFailsWithTheCause) {
  Save("short.fits", {NoisySky(300, 290)});
  Save("cloudy.fits", {NoisySky(300, 300, 9000)});
  const std::string scan = "scan --science sky/science/0001.fits --difference ";
  EXPECT_THAT(Refusal(scan + "short.fits"),
              HasSubstr("short.fits: the difference is 300×290 but the science frame is 300×300"));
  EXPECT_THAT(Refusal(scan + "sky/science/0001.fits"), HasSubstr("the subtraction failed"));
  EXPECT_THAT(Refusal("scan --science cloudy.fits --difference sky/difference/0001.fits"),
              HasSubstr("clouds"));
  EXPECT_THAT(Refusal(scan + "short.fits --model other"), HasSubstr("the models are: small"));
}

TEST_F(ClientProgram, LostOutputIsAnError) {
  EXPECT_THAT(Refusal("score set.fits >/dev/full"), HasSubstr("could not be written"));
}

}  // namespace
}  // namespace rbserve
