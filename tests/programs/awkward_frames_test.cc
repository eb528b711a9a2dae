// Frames as cameras and pipelines really write them: scan finds their sources or names the cause.

#include <numbers>

#include "common/formats/frame.h"
#include "tests/support/alerts.h"
#include "tests/support/programs.h"
#include "tests/support/star_field.h"

namespace rbserve {
namespace {

constexpr std::array kSources = {Star{{150.3, 250.6}, 20'000}, Star{{320.7, 60.2}, 8000},
                                 Star{{70.5, 110.4}, 12'000}};

template <typename Change>
Image Changed(Image image, Change change) {
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) image(x, y) = change(image(x, y), x, y);
  }
  return image;
}

class AwkwardFrames : public ProgramTest {
 protected:
  void SetUp() override {
    StartServer("rb-server");
    std::vector<Star> stars = RandomStars(100, 400);
    reference = Photograph(stars, {.pose = {{0, 0}, {3, -5}}, .exposures = 9, .seed = 2});
    stars.insert(stars.end(), kSources.begin(), kSources.end());
    science = Photograph(stars, {.psf = Shot::Seeing(3.5)});
    Write("s.fits", FitsOf(science));
    Write("r.fits", FitsOf(reference));
  }

  std::vector<Row> Scan(const std::string& arguments = "--reference r.fits") {
    ran = Client("scan --science s.fits " + arguments);
    return ParseCsv(ran.out);
  }
  std::string Refusal(const std::string& arguments = "--reference r.fits") {
    Scan(arguments);
    EXPECT_EQ(ran.status, 2) << arguments;
    return ran.err;
  }
  static std::optional<Row> At(const std::vector<Row>& rows, Position at) {
    for (const Row& row : rows) {
      if (Distance({std::stod(row.at("x")), std::stod(row.at("y"))}, at) < 1) return row;
    }
    return std::nullopt;
  }
  void ExpectTheSources(const std::string& arguments = "--reference r.fits") {
    const std::vector<Row> rows = Scan(arguments);
    ASSERT_EQ(ran.status, 0) << ran.err;
    for (const Star& source : kSources) {
      const Row row = At(rows, source.position).value();
      EXPECT_EQ(row.at("verdict"), "real");
      EXPECT_NEAR(std::stod(row.at("flux")) / source.flux, 1, 0.25);
    }
    EXPECT_LE(std::ranges::count(rows, "real", [](auto& row) { return row.at("verdict"); }), 4);
  }
  // Bit 5 on every source, and bit 0 on the second new one.
  Image Bits() const {
    return Changed(science, [](float pixel, int x, int y) {
      return 32 * (pixel > 500) + (Distance({x + 1.0, y + 1.0}, kSources[1].position) < 9);
    });
  }

  Image science;
  Image reference;
  Ran ran;
};

TEST_F(AwkwardFrames, RawColourFramesAgainstAMonoAndAColourReference) {
  const auto mosaic = [](float pixel, int x, int y) {
    return pixel * std::array{0.7, 1.4, 1.4, 0.5}[y % 2 * 2 + x % 2];
  };
  Write("s.fits", FitsOf(Changed(science, mosaic), {{"BAYERPAT", "'RGGB'"}}));
  ExpectTheSources();
  // The pixels show the pattern, with no card for it.
  Write("r.fits", FitsOf(Changed(reference, mosaic)));
  ExpectTheSources();
}

TEST_F(AwkwardFrames, AReferenceThatIsNotLinear) {
  const Image stretched = Changed(reference, [](float pixel, int, int) {
    return std::asinh((pixel - 400) / (2 * 7)) / (0.4 * std::numbers::ln10);
  });
  for (const Image& stored : {stretched, reference}) {
    Write("r.fits", FitsOf(stored, {{"BSOFTEN", "7"}, {"BOFFSET", "400"}}));
    ExpectTheSources();
  }
  for (const Image& undeclared : {stretched, Changed(reference, [](float pixel, int, int) {
                                    return std::pow(pixel, 0.8);
                                  })}) {
    Write("r.fits", FitsOf(undeclared));
    EXPECT_THAT(Refusal(), HasSubstr("not linear in flux"));
  }
}

TEST_F(AwkwardFrames, ASkyThatWasClippedAtZeroIsRefused) {
  const auto clip = [](float pixel, int, int) { return std::max(pixel - 400, 0.0F); };
  Write("clipped.fits", FitsOf(Changed(reference, clip)));
  EXPECT_THAT(Refusal("--reference clipped.fits"),
              HasSubstr("the reference: its sky is clipped at 0"));
  Write("s.fits", FitsOf(Changed(science, clip)));
  EXPECT_THAT(Refusal(), HasSubstr("the frame: its sky is clipped at 0"));
}

TEST_F(AwkwardFrames, ZeroedCoresAreMissingWithAnySkyLevel) {
  for (const float sky : {0.0F, 400.0F}) {
    Write("r.fits", FitsOf(Changed(reference, [&](float pixel, int, int) {
            return pixel > 3000 ? 0 : pixel - sky;
          })));
    ExpectTheSources();
  }
}

TEST_F(AwkwardFrames, OnlyTheBitsThatMeanTroubleMask) {
  Write("named.fits", FitsOf(Bits(), {{"MP_BAD", "0"}, {"MP_DETECTED", "5"}}));
  Write("ztf.fits", FitsOf(Bits(), {{"BIT05", "5 / CONTAINS SEXTRACTOR DETECTION"}}));
  Write("bare.fits", FitsOf(Bits()));
  Write("inverted.fits", FitsOf(Image(400, 400, 1)));
  for (const std::string mask : {"named.fits", "ztf.fits", "bare.fits --mask-bits 0,3"}) {
    const std::vector<Row> rows = Scan("--reference r.fits --mask " + mask);
    EXPECT_TRUE(At(rows, kSources[0].position) && !At(rows, kSources[1].position)) << mask;
  }
  ExpectTheSources("--reference r.fits --mask named.fits --mask-bits none");
  EXPECT_THAT(Refusal("--reference r.fits --mask bare.fits"),
              testing::ContainsRegex("bare.fits: the mask hides .* stars.*--mask-bits"));
  EXPECT_THAT(Refusal("--reference r.fits --reference-mask inverted.fits"),
              HasSubstr("hides 100% of the frame"));
}

TEST_F(AwkwardFrames, AFramesOwnMaskIsUsedOrFlagged) {
  const Image bad = Changed(Bits(), [](float bits, int, int) { return std::fmod(bits, 2); });
  const auto save = [&](const Image& mask, const Cards& own, const Cards& masks) {
    Write("s.fits", EmptyPrimaryHdu() + FloatExtension("SCI", {400, 400}, science.pixels(), own) +
                        FloatExtension("DQ", {400, 400}, mask.pixels(), masks));
  };
  save(bad, {}, {});
  const std::vector<Row> rows = Scan();
  EXPECT_EQ(At(rows, kSources[1].position).value().at("flags"), "masked");
  EXPECT_EQ(At(rows, kSources[0].position).value().at("flags"), "");
  EXPECT_FALSE(At(Scan("--reference r.fits --mask-bits 0"), kSources[1].position));
  for (const auto& [own, masks] :
       {std::pair{Cards{{"SDQFLAGS", "1"}}, Cards{}}, {Cards{}, Cards{{"MP_DETECTED", "5"}}}}) {
    save(Bits(), own, masks);
    const std::vector<Row> known = Scan();
    EXPECT_TRUE(At(known, kSources[0].position) && !At(known, kSources[1].position));
  }
}

TEST_F(AwkwardFrames, ADifferenceMustBeOfThisExposure) {
  Write("other.fits",
        FitsOf(Photograph(RandomStars(100, 400), {.psf = Shot::Seeing(3.5), .seed = 3})));
  MustRun("rb-trainer subtract --science s.fits other.fits --reference r.fits --out .");
  EXPECT_THAT(Refusal("--difference other_difference.fits"), HasSubstr("science frame's noise"));
  // A right one may have its reference's date.
  Write("s.fits", FitsOf(science, {{"MJD-OBS", "60000.5"}}));
  for (const std::string name : {"s", "other"}) {
    Write(name + "_dated.fits",
          FitsOf(Must(ReadFrame(Path(name + "_difference.fits"), Plane::kDifference)).image,
                 {{"MJD-OBS", "59000.5"}}));
  }
  EXPECT_EQ(Scan("--difference s_dated.fits").at(0).at("mjd"), "60000.5");
  EXPECT_THAT(Refusal("--difference other_dated.fits"), HasSubstr("its MJD is 59000.50000"));
}

TEST_F(AwkwardFrames, AHotpantsDifferenceHasTheTemplatesFluxScale) {
  MustRun("rb-trainer subtract --science s.fits --reference r.fits --out d.fits");
  Write("s.fits", FitsOf(science, {{"MAGZP", "25"}}));
  const Image difference = Must(ReadFrame(Path("d.fits"), Plane::kDifference)).image;
  const auto magnitude = [&](double scale, const Cards& cards) {
    Write("h.fits",
          FitsOf(Changed(difference, [&](float pixel, int, int) { return pixel * scale; }), cards));
    return At(Scan("--difference h.fits"), kSources[0].position).value().at("mag");
  };
  const std::string right = magnitude(1, {{"PHOTNORM", "'i'"}, {"KSUM00", "'0.2500'"}});
  EXPECT_NEAR(std::stod(right), 25 - 2.5 * std::log10(kSources[0].flux), 0.1);
  EXPECT_EQ(magnitude(4, {{"MAGZP", "25"},
                          {"PHOTNORM", "'t'"},
                          {"KSUM00", "'0.2500'"},
                          {"CONVOL00", "'TEMPLATE'"}}),
            right);
  EXPECT_EQ(magnitude(4, {{"PHOTNORM", "'t'"}, {"KSUM00", "'4.0000'"}, {"CONVOL00", "'IMAGE'"}}),
            right);
  EXPECT_EQ(magnitude(4, {{"PHOTNORM", "'t'"}}), "");
  EXPECT_THAT(ran.err, HasSubstr("no mag: by its PHOTNORM"));
  EXPECT_EQ(magnitude(0.01, {}), "");
}

TEST_F(AwkwardFrames, ACatalogueMustFitTheFrameUnlessItIsForced) {
  Write("s.fits", FitsOf(science, {{"CTYPE1", "'RA---TAN'"},
                                   {"CTYPE2", "'DEC--TAN'"},
                                   {"CRPIX1", "150.3"},
                                   {"CRPIX2", "250.6"},
                                   {"CRVAL1", "150"},
                                   {"CRVAL2", "60"},
                                   {"CD1_1", "-1E-4"},
                                   {"CD2_2", "1E-4"}}));
  for (const char* text : {"xcentroid,ycentroid\n149.3,249.6\n", "ra,dec\n150,60\n"}) {
    Write("a.csv", text);
    const Row row = Scan("--reference r.fits --catalogue a.csv").at(0);
    EXPECT_EQ(row.at("x") + " " + row.at("y") + " " + row.at("verdict"), "150.3 250.6 real");
  }
  for (const char* text :
       {"x,y\n149.3,249.6\n319.7,59.2\n", "x,y\n250.6,150.3\n", "ra,dec\n30,-60\n150,60.003\n"}) {
    Write("a.csv", text);
    EXPECT_THAT(Refusal("--reference r.fits --catalogue a.csv"), HasSubstr("give --forced"));
    EXPECT_THAT(Scan("--reference r.fits --catalogue a.csv --forced"), Not(IsEmpty()));
  }
}

}  // namespace
}  // namespace rbserve
