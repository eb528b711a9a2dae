// scan and subtract, from a science frame and a reference.

#include "common/formats/frame.h"
#include "common/formats/wcs.h"
#include "tests/support/programs.h"
#include "tests/support/star_field.h"

namespace rbserve {
namespace {

constexpr Position kNew{150.3, 250.6};
constexpr Position kFaded{320.7, 60.2};
constexpr Position kBright{80, 90};
constexpr Position kBesideBright{91, 90};

class Scanning : public ProgramTest {
 protected:
  void SetUp() override {
    TrainSmallModel();
    StartServer();
    std::vector<Star> stars = RandomStars(100, 400);
    stars.insert(stars.end(), {{kBright, 1e6}, {kFaded, 30'000}});
    const Shot before{
        .width = 450, .pose = {{200, 200}, {225, 200}, 180}, .exposures = 9, .seed = 2};
    const WcsHeader wcs = Must(ReadFrame(Path("sky/reference.fits"), Plane::kReference)).wcs;
    Must(WriteFrame({.image = Photograph(stars, before), .wcs = wcs}, Path("ref.fits"), false));
    sky = Must(Wcs::FromHeader(wcs)).ToSky(before.pose(kNew)).value();
    stars.back().flux = 10'000;
    stars.insert(stars.end(), {{kNew, 30'000}, {kBesideBright, 15'000}});
    Must(WriteFrame({Photograph(stars, {.psf = Shot::Seeing(3.5)})}, Path("<b>new.fits"), false));
  }

  std::vector<Row> Scan(const std::string& arguments) {
    const Ran ran = Client("scan --science '<b>new.fits' " + arguments);
    EXPECT_EQ(ran.status, 0) << ran.err;
    return ParseCsv(ran.out);
  }
  static std::optional<Row> At(const std::vector<Row>& rows, Position at) {
    for (const Row& row : rows) {
      if (Distance({std::stod(row.at("x")), std::stod(row.at("y"))}, at) < 1) return row;
    }
    return std::nullopt;
  }

  SkyPosition sky;
};

TEST_F(Scanning, FindsWhatChangedWithItsFlagsAndItsPlaceOnTheSky) {
  EXPECT_FALSE(At(Scan("--reference ref.fits"), kFaded));
  const std::vector<Row> rows = Scan("--reference ref.fits --negative");
  const Row fresh = At(rows, kNew).value();
  EXPECT_EQ(fresh.at("verdict"), "real");
  EXPECT_EQ(fresh.at("flags"), "");
  EXPECT_LT(ArcsecondsBetween(sky, {std::stod(fresh.at("ra")), std::stod(fresh.at("dec"))}), 0.1);
  const Row faded = At(rows, kFaded).value();
  EXPECT_EQ(faded.at("verdict"), "real");
  EXPECT_EQ(faded.at("flags"), "negative");
  EXPECT_NEAR(std::stod(faded.at("flux")), -20'000, 2000);
  EXPECT_EQ(At(rows, kBesideBright).value().at("flags"), "near_bright");
}

TEST_F(Scanning, NewSourcesMayOutshineASparseFieldAndSaturate) {
  std::vector<Star> stars = RandomStars(9, 380);
  Must(WriteFrame({Photograph(stars, {.exposures = 4, .seed = 2})}, Path("ref.fits"), true));
  for (const Star& fresh : RandomStars(9, 380, 7)) stars.push_back({fresh.position, 200'000});
  stars.push_back({kNew, 2e6});
  Image science = Photograph(stars, {.psf = Shot::Seeing(3.5)});
  for (float& pixel : science.pixels()) pixel = std::min(pixel, 60'000.0F);
  Must(WriteFrame({science, {.saturation = 60'000}}, Path("<b>new.fits"), true));
  const std::vector<Row> rows = Scan("--reference ref.fits");
  EXPECT_EQ(At(rows, kNew).value().at("flags"), "saturated");
  for (size_t i = 9; i < 18; ++i) EXPECT_TRUE(At(rows, stars[i].position)) << i;
}

TEST_F(Scanning, StarsOverAReferencesFilledCornerAreNotNew) {
  const size_t clean = Scan("--reference ref.fits").size();
  Frame reference = Must(ReadFrame(Path("ref.fits"), Plane::kReference));
  for (int y = 0; y < 200; ++y) std::fill_n(&reference.image(0, y), 200 - y, 400);
  Must(WriteFrame(reference, Path("ref.fits"), true));
  const std::vector<Row> rows = Scan("--reference ref.fits");
  EXPECT_LE(rows.size(), clean + 1);
  EXPECT_TRUE(At(rows, kNew));
}

TEST_F(Scanning, SubtractWritesTheDifferenceThatScanUses) {
  EXPECT_THAT(
      MustRun("rb-trainer subtract --science '<b>new.fits' --reference ref.fits --out d.fits"),
      testing::ContainsRegex("turned by -?(180.0|179.9)"));
  EXPECT_EQ(At(Scan("--difference d.fits"), kNew).value().at("score"),
            At(Scan("--reference ref.fits"), kNew).value().at("score"));

  MustRun("rb-trainer subtract --science sky/science/* --reference sky/reference.fits --out all");
  const auto place = [&](const std::string& name) {
    return Must(Wcs::FromHeader(Must(ReadFrame(Path(name), Plane::kScience)).wcs))
        .ToSky({9, 70})
        .value();
  };
  EXPECT_EQ(ArcsecondsBetween(place("all/0002_difference.fits"), place("sky/science/0002.fits")),
            0);
}

TEST_F(Scanning, WritesRegionsAndAPage) {
  const std::string views = "--reference ref.fits --regions a.reg --report a.html --top 2";
  const std::vector<Row> rows = Scan(views);
  const std::string regions = Must(ReadFile(Path("a.reg")));
  EXPECT_THAT(regions,
              testing::ContainsRegex("\nimage\n(.*\n)*circle\\(150\\.[23].,250\\.[56].,.*green"));
  EXPECT_EQ(std::ranges::count(regions, '\n'), rows.size() + 2);
  EXPECT_EQ(MustRun("grep -c data:image/png a.html"), "6\n");
  EXPECT_THAT(Must(ReadFile(Path("a.html"))),
              AllOf(HasSubstr("&lt;b&gt;new.fits"), Not(HasSubstr("<b>new"))));
  EXPECT_THAT(Client("scan --science '<b>new.fits' " + views).err, HasSubstr("--overwrite"));
}

TEST_F(Scanning, ManyFieldsGoOnPastABadFrame) {
  Image mask(400, 400);
  for (int y = 230; y < 270; ++y) std::fill_n(&mask(130, y), 40, 1);
  Must(WriteFrame({mask}, Path("mask.fits"), false));
  Write("frames.csv",
        "science,reference,difference,mask,field\n"
        "<b>new.fits,ref.fits,,mask.fits,=A\n"
        "sky/science/0001.fits,sky/reference.fits,,,B\n"
        "sky/science/0002.fits,,sky/difference/0002.fits,,B\n"
        "sky/science/0003.fits,ref.fits,,,C\n");
  const Ran ran = Client("scan --frames frames.csv --regions regions --threads 3");
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.err,
              HasSubstr("left out sky/science/0003.fits against ref.fits: the alignment failed"));
  EXPECT_EQ(MustRun("ls regions | wc -l"), "3\n");
  std::vector<Row> rows = ParseCsv(ran.out);
  EXPECT_TRUE(std::ranges::is_sorted(rows, std::greater(),
                                     [](auto& row) { return std::stod(row.at("score")); }));
  EXPECT_EQ(Client("scan --frames frames.csv --threads 1").out, ran.out);
  std::erase_if(rows, [](const Row& row) { return row.at("field") != "'=A"; });
  EXPECT_FALSE(At(rows, kNew));
  EXPECT_EQ(At(rows, kBesideBright).value().at("mag"), "");

  const Ran built = Run("rb-trainer quick-build --frames frames.csv --out many.fits");
  EXPECT_EQ(built.status, 1);
  EXPECT_THAT(built.out, AllOf(HasSubstr("in 3 science frames"), HasSubstr("in 3 differences")));
}

}  // namespace
}  // namespace rbserve
