// SExtractor's catalogues in place of our own detection.

#include "absl/strings/str_cat.h"
#include "common/formats/frame.h"
#include "tests/support/programs.h"
#include "tests/support/sky.h"
#include "trainer/learn/dataset.h"

namespace rbserve {
namespace {

std::string Catalogue(const std::vector<std::string>& columns, const std::string& rows) {
  std::string text;
  for (size_t i = 0; i < columns.size(); ++i)
    absl::StrAppend(&text, "#   ", i + 1, " ", columns[i], "\n");
  return text + rows;
}

// StarGrid's, with the same `rest` after each position unless `odd` has another for that star.
std::string GridRows(const std::string& rest, const std::map<int, std::string>& odd = {},
                     int shift = 0) {
  std::string rows;
  for (int i = 0; i < 36; ++i) {
    absl::StrAppend(&rows, 28 + 40 * (i % 6) + shift, " ", 28 + 40 * (i / 6) + shift, " ",
                    odd.contains(i) ? odd.at(i) : rest, "\n");
  }
  return rows;
}

class CatalogueScan : public ProgramTest {
 protected:
  void SetUp() override {
    TrainSmallModel();
    ShareNoiseWithNoisySky();
    StartServer();
    Image difference = NoisySky(300, 300);
    AddSource(difference, {220.4, 60.7}, 10'000, {.fwhm = 3.3});
    AddSource(difference, {40, 150}, -6000, {.fwhm = 3.3});
    AddSource(difference, {100, 100}, 9000, {.fwhm = 3.3});  // In no catalogue.
    Must(WriteFrame({difference}, Path("difference.fits"), true));
  }
  // By the row of the catalogue.
  std::map<int, Row> Scan(const std::string& catalogue, const std::string& options = "") {
    Write("a.cat", catalogue);
    ran = Client(
        "scan --science sky/science/0001.fits --difference difference.fits --catalogue a.cat " +
        options);
    std::map<int, Row> rows;
    for (const Row& row : ParseCsv(ran.out))
      rows[std::stoi(row.at("id").substr(row.at("id").rfind(':') + 1))] = row;
    return rows;
  }

  Ran ran;
};

TEST_F(CatalogueScan, ScoresEachRowAndFailsOnlyThoseThatAreOffTheFrame) {
  const auto rows = Scan(
      Catalogue(
          {"NUMBER", "XWIN_IMAGE", "YWIN_IMAGE"},
          "7 220.4 60.7\n8 60.7 220.4\n9 2 299\n10 301 5\n11 nan 5\n12 1e30 -1e300\n13 40 150\n"),
      "--regions a.reg --report a.html");
  EXPECT_EQ(ran.status, 1) << ran.err;
  ASSERT_EQ(rows.size(), 7);
  EXPECT_EQ(rows.at(0).at("verdict"), "real");
  EXPECT_EQ(rows.at(0).at("number"), "7");
  EXPECT_EQ(rows.at(0).at("x"), "220.4");
  EXPECT_NEAR(std::stod(rows.at(0).at("flux")), 10'000, 1000);
  EXPECT_LT(std::abs(std::stod(rows.at(1).at("snr"))), 4);
  EXPECT_THAT(rows.at(2).at("flags"), HasSubstr("edge"));
  for (const int off : {3, 4, 5}) {
    EXPECT_THAT(rows.at(off).at("error"), HasSubstr("not on the 300×300 frame"));
    EXPECT_EQ(rows.at(off).at("score") + rows.at(off).at("flux") + rows.at(off).at("ra"), "");
  }
  EXPECT_THAT(rows.at(6).at("flags"), HasSubstr("dip"));
  EXPECT_NEAR(std::stod(rows.at(6).at("flux")), -6000, 1000);
  EXPECT_THAT(Must(ReadFile(Path("a.reg"))), Not(HasSubstr("nan")));
}

TEST_F(CatalogueScan, FluxesAndSignsAreThoseOfTheDifference) {
  std::string sky;
  for (int x = 20; x < 280; x += 20) absl::StrAppend(&sky, x, " 250 1e6 30\n");
  const auto rows = Scan(Catalogue({"X_IMAGE", "Y_IMAGE", "FLUX_AUTO", "FLUXERR_AUTO"},
                                   "220.4 60.7 1e6 30\n40 150 1e6 30\n" + sky),
                         "--negative");
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_NEAR(std::stod(rows.at(0).at("flux")), 10'000, 1000);
  EXPECT_NEAR(std::stod(rows.at(1).at("flux")), -6000, 1000);
  EXPECT_EQ(rows.at(1).at("verdict"), "real");
  for (const auto& [number, row] : rows)
    EXPECT_EQ(row.at("flags").starts_with("negative"), number == 1) << number;
}

class CatalogueBuild : public ProgramTest {
 protected:
  void SetUp() override {
    Image science = StarGrid(20'000);
    science(48, 48) += 3000;
    AddSource(science, {88, 88}, 40'000, {.fwhm = 7});
    Must(WriteFrame({science}, Path("science.fits"), true));
    Image difference = NoisySky(science.width(), science.height());
    for (int i = 0; i < 50; ++i) difference(10 + 24 * (i % 10), 15 + 45 * (i / 10)) = 2000;
    Must(WriteFrame({difference}, Path("difference.fits"), true));
  }
  Ran Build(const std::string& catalogue,
            const std::string& frames =
                "--science science.fits --difference difference.fits --catalogue a.cat") {
    Write("a.cat", catalogue);
    return Run("rb-trainer quick-build --overwrite --out set.fits " + frames);
  }
  size_t RealRowsAt(Position at) {
    const Dataset data = Must(Dataset::Open({Path("set.fits")}));
    return std::ranges::count_if(data.index().rows, [&](const SetRow& row) {
      return row.real && Distance(row.position, at) < 1;
    });
  }

  const std::vector<std::string> all = {"X_IMAGE",    "Y_IMAGE",    "FLAGS",
                                        "FWHM_IMAGE", "CLASS_STAR", "ISOAREA_IMAGE"};
};

TEST_F(CatalogueBuild, EachOfThePapersCutsGoesByItsColumn) {
  const Ran ran = Build(Catalogue(all, GridRows("0 3 0.9 30", {{0, "2 3 0.9 30"},
                                                               {1, "0 9 0.9 30"},
                                                               {2, "0 3 0.05 30"},
                                                               {3, "0 3 0.9 2"},
                                                               {4, "0 3 0.45 30"}}) +
                                           "-5 9 0 3 0.9 30\n"));
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_THAT(ran.out,
              testing::ContainsRegex("37  detections in 1 science.*2  flagged.*1  outside.*1  not "
                                     "point-like.*1  under --min-area.* 32  real"));
  for (int i = 0; i < 6; ++i) EXPECT_EQ(RealRowsAt({28.0 + 40 * i, 28}), i >= 4) << i;
}

TEST_F(CatalogueBuild, AbsentColumnsAreMeasuredFromThePixels) {
  // The FWHM is given, so that its cut cannot be what removes the hot pixel, the galaxy or the sky.
  EXPECT_EQ(Build(Catalogue({"X_IMAGE", "Y_IMAGE", "FWHM_IMAGE"},
                            GridRows("3") + "49 49 3\n88 88 3\n130 130 3\n"))
                .status,
            0);
  EXPECT_EQ(RealRowsAt({28, 228}), 1);
  EXPECT_EQ(RealRowsAt({49, 49}) + RealRowsAt({88, 88}) + RealRowsAt({130, 130}), 0);
}

TEST_F(CatalogueBuild, AClassStarThatMissesTheStarsGivesWayToThePixels) {
  const Ran ran = Build(Catalogue(all, GridRows("0 3 0.01 30") + "49 49 0 3 1 9\n"));
  EXPECT_THAT(ran.err, HasSubstr("SEEING_FWHM"));
  EXPECT_EQ(RealRowsAt({28, 28}), 1);
  EXPECT_EQ(RealRowsAt({49, 49}), 0);
}

TEST_F(CatalogueBuild, ACatalogueOfOtherPositionsIsRefused) {
  for (const int shift : {-1, 17}) {
    const Ran ran = Build(Catalogue({"X_IMAGE", "Y_IMAGE"}, GridRows("", {}, shift)));
    EXPECT_EQ(ran.status, 2);
    EXPECT_THAT(ran.err,
                testing::ContainsRegex("a.cat: only . of its 36 positions lie on a source"));
  }
}

TEST_F(CatalogueBuild, ACatalogueOfTheDifferenceGivesTheBogusRows) {
  const std::string catalogue = "X_IMAGE,Y_IMAGE\n11,16\n35,16\n59,16\n999,16\n";
  EXPECT_THAT(Build(catalogue).out, HasSubstr(" 3  detections in 1 differences"));
  for (const char* table :
       {"science,difference,catalog\nscience.fits,difference.fits,a.cat\n",
        "science,difference,catalog\nscience.fits,,\n,difference.fits,a.cat\n"}) {
    Write("frames.csv", table);
    const Ran ran = Build(catalogue, "--frames frames.csv");
    EXPECT_THAT(ran.out, HasSubstr(" 3  detections in 1 differences")) << ran.err;
  }
}

TEST_F(CatalogueBuild, ARealCatalogueKeepsItsUnflaggedStars) {
  SKIP_WITHOUT_SAMPLES();
  fs::create_directory_symlink(Sample(""), Path("data"));
  const Ran ran = Build(Must(ReadFile(Sample("catalogues/saao_0001.cat"))),
                        "--science data/saao/science/0001.fits.fz --difference "
                        "data/saao/difference/000* --catalogue a.cat");
  EXPECT_THAT(ran.out, testing::ContainsRegex("833  detections.*534  flagged"));
  EXPECT_THAT(ran.err, Not(HasSubstr("SEEING_FWHM")));
}

}  // namespace
}  // namespace rbserve
