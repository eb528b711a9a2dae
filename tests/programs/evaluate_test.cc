#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "common/formats/frame.h"
#include "common/model/forest/forest_model.h"
#include "tests/support/programs.h"
#include "tests/support/sky.h"
#include "tests/support/star_field.h"
#include "trainer/report/importance.h"

namespace rbserve {
namespace {

class Evaluating : public ProgramTest {
 protected:
  void SetUp() override { TrainSmallModel(); }
  nlohmann::json Evaluate(const std::string& arguments) {
    return nlohmann::json::parse(
        MustRun("rb-trainer evaluate --registry registry --format json " + arguments));
  }
  // Three stars and a constant stamp that are real, and four stamps of noise.
  void ImportStamps() {
    std::string pixels;
    for (int i = 0; i < 8; ++i) {
      const Image stamp = i < 3 ? StarStamp(29, 29, {15, 15}, i)
                                : (i == 3 ? Image(29, 29, 1) : NoisySky(29, 29, 0, i));
      absl::StrAppend(&pixels, AsBytes(stamp.pixels()));
    }
    Write("stamps.npy", Npy("<f4", "8, 29, 29", pixels));
    Write("labels.csv", "label,group\n1,a\n1,a\n1,a\n1,<script>\n0,a\n0,a\n0,a\n0,a\n");
    MustRun("rb-trainer import-set stamps.npy --labels labels.csv --out stamps.fits");
  }
};

TEST_F(Evaluating, ScoresAsTheServerDoesAndMissesWhatGetsNoScore) {
  ImportStamps();
  MustRun(
      "rb-trainer train set.fits --recipe forest --trees 40 --size 7 --registry registry --name "
      "seven");
  StartServer();
  for (const std::string model : {"small@1", "seven@1"}) {
    const nlohmann::json figures =
        Evaluate("stamps.fits --threshold 0.7 --scores s.csv --overwrite --model " + model);
    EXPECT_EQ(figures["unscored_rows"], 1);
    EXPECT_EQ(figures["rows_overlapping_training"], 0);
    EXPECT_EQ(figures["real_recall"]["value"], 0.75);
    EXPECT_EQ(figures["auc"]["value"], 0.75);
    const std::vector<Row> ours = ParseCsv(Must(ReadFile(Path("s.csv"))));
    const std::vector<Row> served = ParseCsv(Client("score stamps.npy --model " + model).out);
    for (size_t i = 0; i < 8; ++i) EXPECT_EQ(ours.at(i).at(model), served.at(i).at("score"));
  }
  // Callers still send what the scaling needs.
  EXPECT_EQ(ParseCsv(Client("models").out).at(0).at("size"), "21");
}

TEST_F(Evaluating, TellsTrainingDataUnderAnotherNameOrFromAnotherBuilder) {
  const auto shared = [&](const std::string& set) {
    const nlohmann::json figures = Evaluate(set + " --allow-overlap");
    return figures["rows_overlapping_training"].get<double>() /
           (figures["real_rows"].get<double>() + figures["bogus_rows"].get<double>());
  };
  MustRun(R"(
    rb-trainer evaluate set.fits --registry registry --allow-overlap --scores labels.csv
    rb-trainer import-set set.fits --labels labels.csv --stamp-size 21 --out copy.fits
    cp sky/science/0001.fits renamed.fits
    rb-trainer inject --science renamed.fits --reference sky/reference.fits --out injected.fits
    rb-trainer simulate --out new --seed 2 --count 3 --size 300
    rb-trainer known-objects --science new/science/* --reference new/reference.fits \
      --objects new/truth.csv --out new.fits)");
  EXPECT_EQ(shared("copy.fits"), 1);
  EXPECT_EQ(shared("injected.fits"), 1);
  EXPECT_EQ(shared("new.fits"), 0);
  const Ran refused = Run("rb-trainer evaluate copy.fits --registry registry");
  EXPECT_EQ(refused.status, 2);
  EXPECT_EQ(refused.out, "");
  EXPECT_THAT(refused.err, HasSubstr("overlaps the training data of small@1"));
  // A version with no record of its frames still knows its set's checksum.
  const std::string old = SOURCE_DIR "/tests/fixtures/format-1/";
  EXPECT_THAT(Run("rb-trainer evaluate '" + old + "set.fits' --registry '" + old + "registry'").err,
              HasSubstr("in 60 of its 60 rows"));
}

TEST_F(Evaluating, TheReportHasEveryFigureAndNeedsNoOtherFile) {
  ImportStamps();
  const std::string table = MustRun(R"(
    rb-trainer train set.fits --recipe forest --trees 9 --size 15 --registry registry --name small >&2
    rb-trainer evaluate set.fits stamps.fits --registry registry --model small@1 small@2 --allow-overlap --report r.html)");
  EXPECT_THAT(table, testing::ContainsRegex("small@1 +small@2\nAUC +0\\.9... +\\(0\\..... to"));
  const std::string page = Must(ReadFile(Path("r.html")));
  for (const char* part :
       {"ROC curve", "real rows missed, % against magnitude", "rows against score", "called bogus",
        "Venn diagram", "21×21 pixels", "15×15 pixels", "no score", "&lt;script&gt;"}) {
    EXPECT_THAT(page, HasSubstr(part));
  }
  for (const char* absent : {"<script", "http:", "https:", "href", "nan"}) {
    EXPECT_EQ(
        MustRun(absl::StrCat("sed 's/base64,[^\"]*//' r.html | grep -cF '", absent, "' || true")),
        "0\n")
        << absent;
  }
}

TEST_F(Evaluating, ImportanceGoesToThePixelThatTellsTheClassesApart) {
  ImportStamps();
  // One tree asks about the centre, and the other about a corner.
  const Forest forest{441,
                      {{{kBogusLeaf, kRealLeaf, 220, 200}}, {{kBogusLeaf, kRealLeaf, 0, 255}}}};
  const Image importance = Must(PixelImportance(forest, {{Plane::kDifference}, 21},
                                                Must(Dataset::Open({Path("stamps.fits")}))));
  EXPECT_EQ(importance(10, 10), 1);
  EXPECT_EQ(importance(0, 0), 0);
}

TEST_F(Evaluating, BuildersWarnOfStampsTooSmallForTheSeeing) {
  const std::vector<Star> stars = RandomStars(25, 700);
  const auto build = [&](double fwhm) {
    const Shot shot{.width = 700, .height = 700, .psf = Shot::Seeing(fwhm), .transparency = 30};
    Must(WriteFrame({Photograph(stars, shot)}, Path("wide.fits"), true));
    return Run("rb-trainer quick-build --science wide.fits --difference sky/difference/* --out "
               "w.fits --overwrite")
        .err;
  };
  EXPECT_THAT(build(8), Not(HasSubstr("90th-percentile")));
  EXPECT_THAT(build(12),
              HasSubstr("a forest sees 21 pixels, under twice the 90th-percentile FWHM"));
  EXPECT_THAT(build(16), HasSubstr("the stamps are 29 pixels wide, under twice"));
}

}  // namespace
}  // namespace rbserve
