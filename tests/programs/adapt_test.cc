// Fitting a model to a user's telescope: auto, train --from, calibrate and score --least-sure.

#include <nlohmann/json.hpp>

#include "common/registry/manifest.h"
#include "tests/support/programs.h"
#include "tests/support/sky.h"
#include "tests/support/stamp_sets.h"

namespace rbserve {
namespace {

class Adapting : public ProgramTest {
 protected:
  v1::Manifest Manifest(const std::string& version) {
    return Must(ReadManifest(Path("registry/" + version)));
  }
  double Figure(const std::string& set, const std::string& model, const std::string& key) {
    const nlohmann::json figure = nlohmann::json::parse(
        MustRun("rb-trainer evaluate --registry registry --format json --resamples 40 " + set +
                " --model " + model))[key];
    return figure.is_object() ? figure["value"] : figure;
  }
};

TEST_F(Adapting, AutoDoesNotLearnToRejectTheUnlabelledVariablesAndAsteroids) {
  const std::string out = MustRun(R"(
    rb-trainer simulate --out sky --random-telescope --seed 4 --size 300 --count 5 --transients 40
    rb-trainer auto --science sky/science/000[1-3].fits --reference sky/reference.fits \
      --registry registry --name mine --report report.html
    cmp report.html registry/mine/1/report.html)");
  EXPECT_THAT(out, testing::ContainsRegex("generic@1 +fine-tuned\nAUC"));
  EXPECT_EQ(MustRun("ls -A registry"), "_default\nmine\n");
  EXPECT_EQ(Manifest("mine/1").provenance().settings().at("from"), "generic@1");

  StartServer();
  const std::vector<Row> rows = ParseCsv(
      Client("scan --science sky/science/000[45].fits --reference sky/reference.fits --negative")
          .out);
  std::map<std::string, std::array<double, 2>> kinds;
  for (const Row& one : ParseCsv(MustRun("cat sky/truth.csv"))) {
    for (const Row& row : rows) {
      if (row.at("id").find(one.at("frame")) == std::string::npos ||
          std::stod(one.at("flux")) * std::stod(row.at("flux")) < 0 ||
          std::hypot(std::stod(one.at("x")) - std::stod(row.at("x")),
                     std::stod(one.at("y")) - std::stod(row.at("y"))) > 1) {
        continue;
      }
      ++kinds[one.at("kind")][row.at("verdict") == "real"];
    }
  }
  for (const char* kind : {"asteroid", "brightening", "fading"}) {
    EXPECT_GE(kinds[kind][1], 3) << kind;
    EXPECT_LE(kinds[kind][0], kinds[kind][1] / 5) << kind;
  }
}

TEST_F(Adapting, AutoKeepsTheBuiltInModelWhereThereIsTooLittleToLearnFrom) {
  const Ran ran = Run(R"(
    rb-trainer simulate --out sky --size 160 --count 1; echo no >broken.fits
    rb-trainer auto --science sky/science/* broken.fits --reference sky/reference.fits \
      --registry registry --name mine)");
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.err, HasSubstr("over the threshold, and 50 are needed"));
  MustRun("cmp registry/mine/1/network.safetensors " SOURCE_DIR
          "/models/generic/1/network.safetensors");
  EXPECT_EQ(Manifest("mine/1").threshold().value(),
            Must(ReadManifest(SOURCE_DIR "/models/generic/1")).threshold().value());
}

TEST_F(Adapting, FineTuningOnAFewLabelsHelpsAndNeverMeasuresOnWhatWasLearnt) {
  WriteStampSet(Path("few.fits"), {.groups = 6});
  WriteStampSet(Path("test.fits"), {.groups = 30, .seed = 2});
  const std::string train =
      "rb-trainer train few.fits --registry registry --epochs 5 --name mine --from ";
  MustRun(train + "generic");
  EXPECT_GT(Figure("test.fits", "mine", "auc"), Figure("test.fits", "generic", "auc"));
  EXPECT_EQ(Figure("few.fits --allow-overlap", "mine", "rows_overlapping_training"), 240);
  EXPECT_THAT(Run(train + "mine").err, HasSubstr("has already seen every row"));
  EXPECT_THAT(Run(train + "generic --recipe ann").err, HasSubstr("excludes"));

  // Its held-out scores of these rows were made with all three planes.
  WriteStampSet(Path("fewer.fits"),
                {.groups = 6, .planes = {Plane::kReference, Plane::kDifference}});
  EXPECT_THAT(Run("rb-trainer calibrate mine fewer.fits --registry registry").err,
              HasSubstr("only 0 bogus rows"));

  WriteStampSet(Path("more.fits"), {.groups = 6, .seed = 3});
  MustRun(train + "mine more.fits");
  EXPECT_EQ(Manifest("mine/2").test().real_rows() + Manifest("mine/2").test().bogus_rows(), 240);

  MustRun("rb-trainer train few.fits --recipe forest --trees 5 --registry registry --name forest");
  EXPECT_THAT(Run(train + "forest").err, HasSubstr("only our own networks"));
}

TEST_F(Adapting, CalibratingKeepsTheWeightsAndMeetsTheRateOnNewRows) {
  WriteStampSet(Path("own.fits"), {.groups = 50, .planes = {Plane::kDifference}});
  WriteStampSet(Path("test.fits"), {.groups = 50, .seed = 2});
  MustRun(
      "rb-trainer calibrate generic own.fits --fpr 0.1 --registry registry;"
      "cmp registry/generic/1/network.safetensors " SOURCE_DIR
      "/models/generic/1/network.safetensors");
  // The threshold rests on differences alone, so the test set's other planes must not be read.
  EXPECT_THAT(Manifest("generic/1").input().planes(), testing::ElementsAre("difference"));
  EXPECT_NEAR(Figure("test.fits", "generic", "bogus_recall"), 0.9, 0.03);

  EXPECT_THAT(
      MustRun("rb-trainer evaluate test.fits --registry registry --model generic generic@built-in"),
      testing::ContainsRegex("generic@1 +built-in-generic@1"));
  EXPECT_EQ(Run("rb-trainer evaluate test.fits --registry typo --model generic").status, 2);
  EXPECT_THAT(Run("rb-trainer ensemble generic generic@built-in --validation own.fits --registry "
                  "registry --name e")
                  .err,
              HasSubstr("needs a science plane"));
}

TEST_F(Adapting, CalibratingOnTheTrainingSetUsesItsHeldOutScores) {
  WriteStampSet(Path("set.fits"));
  MustRun(R"(
    rb-trainer train set.fits --recipe forest --trees 50 --fpr 0.2 --registry registry --name a
    rb-trainer calibrate a set.fits --fpr 0.2 --registry registry)");
  EXPECT_EQ(Manifest("a/2").threshold().value(), Manifest("a/1").threshold().value());
  WriteStampSet(Path("tiny.fits"), {.groups = 1, .rows_in_group = 12, .seed = 2});
  EXPECT_THAT(Run("rb-trainer calibrate a tiny.fits --registry registry").err,
              HasSubstr("only 9 bogus rows"));
}

TEST_F(Adapting, TheLeastSureStampsGoFromScoreToASetByTheirIds) {
  std::vector<float> pixels;
  for (int i = 0; i < 60; ++i) {
    Image stamp = NoisySky(29, 29, 0, i);
    AddSource(stamp, {15, 15}, 12 * i, {});
    pixels.insert(pixels.end(), stamp.pixels().begin(), stamp.pixels().end());
  }
  for (const char* name : {"=a.npy", "<b>.npy"})
    Write(name, Npy("<f4", "60, 29, 29", AsBytes(pixels)));
  StartServer("rb-server");
  const double threshold = std::stod(ParseCsv(Client("models").out).at(0).at("threshold"));
  std::vector<Row> all = ParseCsv(Client("score *.npy").out);
  std::ranges::stable_sort(all, {}, [&](const Row& row) {
    const double score = std::stod(row.at("score"));
    return std::abs(std::log(score / (1 - score) * (1 - threshold) / threshold));
  });
  const Ran picked = Client("score *.npy absent --least-sure 6 --report page.html");
  EXPECT_EQ(picked.status, 1);
  const std::vector<Row> rows = ParseCsv(picked.out);
  ASSERT_EQ(rows.size(), 6);
  for (size_t i = 0; i < rows.size(); ++i) {
    EXPECT_NEAR(std::stod(rows[i].at("score")), std::stod(all[i].at("score")), 1e-4);
  }
  EXPECT_EQ(MustRun("grep -c '<img' page.html"), "6\n");
  EXPECT_THAT(MustRun("cat page.html"), testing::Not(HasSubstr("<b>.npy")));

  Write("picked.csv", picked.out);
  MustRun("sed '1s/$/,label/; 2,4s/$/,real/; 5,6s/$/,bogus/' picked.csv >labels.csv");
  EXPECT_THAT(MustRun("rb-trainer import-set *.npy --labels labels.csv --out set.fits"),
              testing::ContainsRegex(" 3  real\n +2  bogus"));
  // For blind labelling, with a row for each stamp but in another order.
  Write("all.csv", Client("score ./=a.npy --least-sure 60").out);
  MustRun(R"(
    awk -F '[,:]' 'NR == 1 { print "id,label" } NR > 1 { print $1 ":" $2 "," ($2 >= 30) }' \
      all.csv >blind.csv
    rb-trainer import-set ./=a.npy --labels blind.csv --out blind.fits; mkdir registry)");
  EXPECT_GT(Figure("blind.fits", "generic", "auc"), 0.9);
  EXPECT_THAT(Run("rb-trainer import-set ./*.npy --labels labels.csv --out no.fits").err,
              HasSubstr("5 of its ids name no stamp"));
}

}  // namespace
}  // namespace rbserve
