#include "common/formats/frame.h"

#include "common/formats/fits_file.h"
#include "common/formats/wcs.h"
#include "common/image/missing.h"
#include "tests/support/programs.h"
#include "tests/support/sky.h"
#include "tests/support/stamp_rows.h"

namespace rbserve {
namespace {

using ::testing::IsNan;

class Frames : public ProgramTest {
 protected:
  static std::string Plain(const Cards& cards = {}) {
    return PrimaryHdu(-32, {3, 2}, BigEndian(Ramp(6)), cards);
  }
  static std::vector<float> Pixels(const std::string& name, Plane role = Plane::kScience) {
    return Must(ReadFrame(name, role)).image.pixels();
  }
  static std::string Error(const std::string& name) {
    return ErrorOf(ReadFrame(name, Plane::kScience));
  }
  // As fpack does by default.
  std::string Pack(Image image) {
    fs::remove(Path("a.fz"));
    FitsFile file = Must(FitsFile::Create(Path("a.fz")));
    int status = 0;
    std::array<long, 2> shape = {image.width(), image.height()};
    std::vector<float>& pixels = image.pixels();
    std::ranges::replace_if(pixels, [](float pixel) { return std::isnan(pixel); }, -999);
    fits_set_compression_type(file.handle(), RICE_1, &status);
    fits_create_img(file.handle(), FLOAT_IMG, 2, shape.data(), &status);
    fits_write_imgnull_flt(file.handle(), 0, 1, pixels.size(), pixels.data(), -999, &status);
    Must(FitsStatus(status));
    Must(file.Close());
    return Path("a.fz");
  }
  Frame WithCards(const Cards& cards) {
    return Must(ReadFrame(Write("cards.fits", Plain(cards)), Plane::kScience));
  }
};

TEST_F(Frames, StampsFollowTheSameRulesForFillsAndForALoneSci) {
  Image stamp = NoisySky(40, 40, 100);
  stamp(18, 22) = kAtlasFill;
  for (int y = 0; y < 40; ++y) std::fill_n(&stamp(0, y), 14, kHotpantsFill);
  const Image packed = Must(ReadFirst(Pack(stamp)))[Plane::kDifference];
  EXPECT_EQ(PresentPixels(packed).size(), 40 * 26 - 1);

  const std::string file =
      Write("lone.fits", EmptyPrimaryHdu() + FloatExtension("PREVIEW", {4, 4}, Ramp(16)) +
                             FloatExtension("SCI", {5, 5}, Ramp(25)));
  EXPECT_EQ(Must(ReadFirst(file))[Plane::kDifference].width(), 5);
}

TEST_F(Frames, EveryBitpixGivesThePhysicalValues) {
  const Cards scaled = {{"BZERO", "32768"}, {"BSCALE", "2"}, {"BLANK", "9"}};
  for (const std::string& file :
       {PrimaryHdu(8, {3, 1}, BigEndian<uint8_t>({1, 9, 100}), scaled),
        PrimaryHdu(16, {3, 1}, BigEndian<int16_t>({1, 9, 100}), scaled),
        PrimaryHdu(32, {3, 1}, BigEndian<int32_t>({1, 9, 100}), scaled),
        PrimaryHdu(64, {3, 1}, BigEndian<int64_t>({1, 9, 100}), scaled),
        PrimaryHdu(-32, {3, 1}, BigEndian<float>({32770, NAN, 32968})),
        PrimaryHdu(-64, {3, 1}, BigEndian<double>({32770, NAN, 32968}))}) {
    EXPECT_THAT(Pixels(Write("a.fits", file)), ElementsAre(32770, IsNan(), 32968));
  }
}

TEST_F(Frames, XIsTheFirstAxisAndAxesOfLengthOneGo) {
  const Image image = Must(ReadFrame(Write("a", PrimaryHdu(-32, {3, 2, 1, 1}, BigEndian(Ramp(6)))),
                                     Plane::kScience))
                          .image;
  EXPECT_EQ(SizeText(image), "3×2");
  EXPECT_EQ(image(0, 1), 4);
}

TEST_F(Frames, WholeFileCompression) {
  Write("a.FTS", Plain());
  MustRun("gzip -c a.FTS >a.fits.gz; gzip -c a.FTS >misnamed.fit; bzip2 -c a.FTS >a.fits.bz2");
  MustRun("cp a.fits.gz SN.ZTF.fits.gz; cp a.fits.gz a.bz2.gz; cp a.fits.bz2 B.FITS.BZ2");
  for (const char* name : {"a.FTS", "a.fits.gz", "misnamed.fit", "a.fits.bz2", "SN.ZTF.fits.gz",
                           "a.bz2.gz", "B.FITS.BZ2"}) {
    EXPECT_EQ(Pixels(Path(name)), Ramp(6)) << name;
  }
}

TEST_F(Frames, TileCompressionKeepsNan) {
  Image image = NoisySky(40, 30);
  image(5, 6) = kMissing;
  EXPECT_THAT(Pixels(Pack(image)),
              testing::Pointwise(testing::NanSensitiveFloatNear(3), image.pixels()));
  const std::string whole = Must(ReadFile(Path("a.fz")));
  EXPECT_THAT(Error(Write("cut.fz", whole.substr(0, whole.size() - 2880))), HasSubstr("cut off"));
}

TEST_F(Frames, FillsAreKnownThroughTileCompression) {
  for (const float fill : {0.0F, 1e-30F, -31415.0F}) {
    Image image = NoisySky(200, 30, 1000);
    Image expected = image;
    for (int y = 0; y < 30; ++y) {
      std::fill_n(&image(0, y), 60, fill);
      std::fill_n(&expected(0, y), 60, kMissing);
    }
    EXPECT_THAT(Pixels(Pack(image)),
                testing::Pointwise(testing::NanSensitiveFloatNear(3), expected.pixels()))
        << fill;
  }
}

TEST_F(Frames, FindsTheImageAmongMasksAndWeights) {
  const std::string name = Write(
      "a.fits", EmptyPrimaryHdu() + FloatExtension("MASK", {2, 1}, {0, 4}) +
                    FloatExtension("sci", {2, 1}, {1, 2}) + FloatExtension("WHT", {2, 1}, {5, 5}) +
                    FloatExtension("AREA", {2, 1}, {6, 6}));
  EXPECT_THAT(Pixels(name), ElementsAre(1, 2));
  EXPECT_THAT(Pixels(name, Plane::kDifference), ElementsAre(1, 2));
  Image image = Must(ReadFrame(name, Plane::kScience)).image;
  Must(ApplyMask(Must(ReadMask(name)), true, image));
  EXPECT_THAT(image.pixels(), ElementsAre(1, IsNan()));
  EXPECT_THAT(ErrorOf(ApplyMask({3, 3}, true, image)), HasSubstr("3×3 but the frame is 2×1"));
}

TEST_F(Frames, TheRoleChoosesAmongNamedPlanes) {
  const std::string name = Write("a.fits", EmptyPrimaryHdu() + FloatExtension("SCI", {1, 1}, {1}) +
                                               FloatExtension("DIFF", {1, 1}, {2}));
  EXPECT_THAT(Pixels(name, Plane::kScience), ElementsAre(1));
  EXPECT_THAT(Pixels(name, Plane::kDifference), ElementsAre(2));
}

TEST_F(Frames, SeveralImagesAskForOne) {
  const std::string name =
      Write("a.fits", EmptyPrimaryHdu() + FloatExtension("SCI", {1, 1}, {1}, {{"EXTVER", "1"}}) +
                          FloatExtension("SCI", {1, 1}, {2}, {{"EXTVER", "2"}}) +
                          FloatExtension("N6", {1, 1}, {3}));
  EXPECT_THAT(Error(name), AllOf(HasSubstr("a.fits[1]"), HasSubstr("[SCI,2]")));
  EXPECT_THAT(Pixels(name + "[2]"), ElementsAre(2));
  EXPECT_THAT(Pixels(name + "[sci, 2]"), ElementsAre(2));
  EXPECT_THAT(Pixels(name + "[N6]"), ElementsAre(3));
  EXPECT_THAT(Error(name + "[SCI]"), HasSubstr("several images"));
  EXPECT_THAT(Error(name + "[7]"), HasSubstr("no image"));
  EXPECT_EQ(Pixels(Write("a.fits[2]", Plain())), Ramp(6));
}

TEST_F(Frames, ACubeAsksForASlice) {
  const std::string name = Write("a.fits", PrimaryHdu(-32, {2, 2, 3}, BigEndian(Ramp(12))));
  EXPECT_THAT(Error(name), AllOf(HasSubstr("cube"), HasSubstr("a.fits[2]")));
  EXPECT_EQ(Pixels(name + "[2]"), Ramp(4, 5));
  EXPECT_EQ(Pixels(name + "[0][3]"), Ramp(4, 9));
  EXPECT_THAT(Error(name + "[4]"), HasSubstr("from 1 to 3"));
}

TEST_F(Frames, APathIsOnlyAFileName) {
  const fs::path before = fs::current_path();
  fs::current_path(Path(""));
  for (const char* name : {"a b [1:2,1:2].fits", "!nuit d'été.fits", "mem://a.fits", "-", "~a.fits",
                           " a.fits", "a.fits(copy.fits)", "a.fits+1", "stdin"}) {
    Write(name, Plain());
    EXPECT_EQ(Pixels(name), Ramp(6)) << name;
    Must(WriteFrame({Image(1, 1, 8)}, name, /*overwrite=*/true));
    EXPECT_THAT(Pixels(name), ElementsAre(8)) << name;
  }
  EXPECT_FALSE(fs::exists("copy.fits"));
  fs::current_path(before);
  EXPECT_THAT(Error(Write("b.fits", Plain()) + "[1:2,1:2]"), HasSubstr("names no image"));
  // cfitsio would go on to try other endings.
  MustRun("gzip b.fits");
  EXPECT_THAT(Error(Path("b.fits")), HasSubstr("No such file"));
}

TEST_F(Frames, BadFilesAreNamedWithTheCause) {
  const std::string large = PrimaryHdu(-32, {100, 100}, BigEndian(Ramp(10'000)));
  const std::string two =
      EmptyPrimaryHdu() + FloatExtension("N1", {1, 1}, {1}) + FloatExtension("N2", {1, 1}, {2});
  for (const auto& [bytes, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "empty"},
           {"hello", "not a FITS file"},
           {std::string(5000, 'x'), "not a FITS file"},
           {EmptyPrimaryHdu(), "no image"},
           {large.substr(0, 20'000), "cut off"},
           {two.substr(0, two.size() - 4000), "cut off"}}) {
    EXPECT_THAT(Error(Write("bad.fits", bytes)),
                AllOf(StartsWith(Path("bad.fits")), HasSubstr(cause)));
  }
  Write("large.fits", large);
  MustRun("gzip -c large.fits | head -c 9000 >cut.fits.gz");
  EXPECT_THAT(Error(Path("cut.fits.gz")), HasSubstr("cut off"));
  EXPECT_THAT(Error(Path("")), HasSubstr("folder"));
}

TEST_F(Frames, ACompressedFileIsUnpackedOnlyAsFarAsItsHeadersSay) {
  Write("a.fits", Plain());
  Write("cube.fits", PrimaryHdu(-32, {500, 500, 1'000'000}, ""));
  MustRun(R"(
    (cat a.fits; head -c 3M /dev/zero) >tail; gzip -k tail; bzip2 tail
    (cat a.fits; head -c 100 /dev/zero) | gzip >padded.gz
    head -c 3M /dev/zero | gzip >zeros.gz
    (head -c 80 a.fits; head -c 9M /dev/zero) | gzip >endless.gz
    gzip cube.fits; tar czf night.tar.gz a.fits)");
  EXPECT_EQ(Pixels(Path("padded.gz")), Ramp(6));
  for (const auto& [name, cause] : {std::pair{"tail.gz", "more than the 5760 bytes"},
                                    {"tail.bz2", "more than the 5760 bytes"},
                                    {"zeros.gz", "not a FITS file"},
                                    {"endless.gz", "header is longer than"},
                                    {"cube.fits.gz", "limit is 8 GiB"},
                                    {"night.tar.gz", "tar archive"}}) {
    EXPECT_THAT(Error(Path(name)), HasSubstr(cause));
  }
  std::string damaged = Must(ReadFile(Path("padded.gz")));
  damaged[damaged.size() - 6] ^= 1;  // In the checksum.
  EXPECT_THAT(Error(Write("damaged.gz", damaged)), HasSubstr("damaged"));
}

TEST_F(Frames, SoIsOneFromCompressOrZip) {
  Write("a.fits", PrimaryHdu(8, {3, 2}, "\1\2\3\4\5\6"));
  Write("huge.fits", PrimaryHdu(-32, {20'000, 20'000}, ""));
  // LZW, for files so plain that the codes never outgrow nine bits.
  Write("pack.py", R"(
import sys, zipfile
for name in sys.argv[1:]:
    table, codes, word = {bytes([i]): i for i in range(256)}, [], b""
    for byte in open(name, "rb").read():
        if word + bytes([byte]) not in table:
            codes.append(table[word])
            table[word + bytes([byte])], word = len(table) + 1, b""
        word += bytes([byte])
    codes.append(table[word])
    bits = sum(code << 9 * i for i, code in enumerate(codes))
    open(name + ".Z", "wb").write(b"\x1f\x9d\x90" + bits.to_bytes((9 * len(codes) + 7) // 8, "little"))
    zipfile.ZipFile(name + ".zip", "w", zipfile.ZIP_DEFLATED).write(name)
)");
  MustRun("python pack.py a.fits huge.fits; gzip -dc a.fits.Z | cmp - a.fits");
  for (const std::string ending : {".Z", ".zip"}) {
    EXPECT_EQ(Pixels(Path("a.fits" + ending)), Ramp(6));
    EXPECT_THAT(Error(Path("huge.fits" + ending)), HasSubstr("20000×20000"));
  }
}

TEST_F(Frames, TheLimitIsCheckedFromTheHeaderAlone) {
  Write("huge.fits", PrimaryHdu(-32, {20'000, 20'000}, ""));
  Write("extension.fits", EmptyPrimaryHdu() + FloatExtension("SCI", {20'000, 20'000}, {}));
  MustRun("gzip -k huge.fits extension.fits");
  for (const char* name : {"huge.fits", "huge.fits.gz", "extension.fits", "extension.fits.gz"}) {
    EXPECT_THAT(Error(Path(name)), AllOf(HasSubstr("20000×20000"), HasSubstr("268435456"))) << name;
  }
}

TEST_F(Frames, CalibrationComesFromTheExtensionAndThenThePrimary) {
  const Frame frame = Must(ReadFrame(
      Write("a.fits", EmptyPrimaryHdu({{"GAIN", "9"}, {"MAGZERO", "25"}, {"MJD-OBS", "60000.5"}}) +
                          FloatExtension("N6", {1, 1}, {1}, {{"GAIN", "4"}, {"SATURATE", "5E4"}})),
      Plane::kScience));
  EXPECT_EQ(frame.calibration.gain, 4);
  EXPECT_EQ(frame.calibration.saturation, 5e4);
  EXPECT_EQ(frame.calibration.Magnitude(100), 20);
  EXPECT_EQ(frame.calibration.Magnitude(-1), std::nullopt);
  EXPECT_EQ(frame.mjd, 60000.5);
}

TEST_F(Frames, OddHeaderValues) {
  EXPECT_EQ(WithCards({{"GAIN", "120"}, {"EGAIN", "0.25"}}).calibration.gain, 0.25);
  EXPECT_EQ(WithCards({{"GAIN", "'high'"}}).calibration.gain, std::nullopt);
  EXPECT_EQ(WithCards({{"SATURATE", "T"}}).calibration.saturation, std::nullopt);
  EXPECT_EQ(WithCards({{"SATURATE", "0"}}).calibration.saturation, std::nullopt);
  EXPECT_EQ(WithCards({{"DATE-OBS", "'2000-01-01T12:00:00.0'"}}).mjd, 51544.5);
  EXPECT_EQ(WithCards({{"DATE-OBS", "'2000-01-01'"}, {"TIME-OBS", "'06:00:00'"}}).mjd, 51544.25);
  EXPECT_EQ(WithCards({{"DATE-OBS", "'2000-01-01'"}, {"MJD", "2451544.5"}}).mjd, std::nullopt);
  EXPECT_EQ(WithCards({{"MAGZP", "99"}}).calibration.zero_point, std::nullopt);
}

TEST_F(Frames, WorldCoordinates) {
  Cards tan = {{"CTYPE1", "'RA---TAN'"}, {"CTYPE2", "'DEC--TAN'"}};
  EXPECT_TRUE(absl::IsNotFound(Wcs::FromHeader(WithCards({}).wcs).status()));
  EXPECT_FALSE(Wcs::FromHeader(WithCards(tan).wcs).ok());
  tan.insert(tan.end(), {{"CRPIX1", "2"},
                         {"CRPIX2", "1"},
                         {"CRVAL1", "0"},
                         {"CRVAL2", "60"},
                         {"CD1_1", "-0.001"},
                         {"CD2_2", "0.001"}});
  Wcs wcs = Wcs::FromHeader(WithCards(tan).wcs).value();
  EXPECT_NEAR(wcs.ToSky({3, 1})->ra, 359.998, 1e-7);
  EXPECT_NEAR(wcs.ToSky({2, 2})->dec, 60.001, 1e-7);

  const std::string inherits =
      Write("a.fits", EmptyPrimaryHdu(tan) + FloatExtension("", {1, 1}, {1}, {{"INHERIT", "T"}}));
  EXPECT_NEAR(
      Must(Wcs::FromHeader(Must(ReadFrame(inherits, Plane::kScience)).wcs)).ToSky({2, 2})->dec,
      60.001, 1e-7);
  // SCAMP's form, here doubling the scale along y.
  tan.insert(tan.end(), {{"PV1_1", "1"}, {"PV2_1", "2"}});
  EXPECT_NEAR(Must(Wcs::FromHeader(WithCards(tan).wcs)).ToSky({2, 2})->dec, 60.002, 1e-7);
  tan.emplace_back("EQUINOX", "1950");
  EXPECT_THAT(ErrorOf(Wcs::FromHeader(WithCards(tan).wcs)), HasSubstr("FK4 at 1950"));
}

// The expected values are astropy's.
TEST_F(Frames, RealFiles) {
  SKIP_WITHOUT_SAMPLES();
  for (const char* name : {"m13_gzip.fits", "m13_rice.fits", "m13_hcomp.fits"}) {
    EXPECT_EQ(Pixels(Sample("fits/") + name), Pixels(Sample("fits/m13.fits"))) << name;
  }
  const auto highest = [](const std::string& name) {
    return std::ranges::max(Pixels(Sample(name)));
  };
  EXPECT_EQ(highest("fits/M6707HH.fits.gz"), 13374);
  EXPECT_EQ(highest("fits/test0.fits[SCI,2]"), 598);
  EXPECT_FLOAT_EQ(highest("fits/scale.fits"), 2726.6152);
  EXPECT_FLOAT_EQ(highest("fits/small_4D.fits"), 1.4297285);
  EXPECT_FLOAT_EQ(highest("fits/c4d_150329_083320_ooi_r_v1.fits.fz"), 932.36877);
  EXPECT_FLOAT_EQ(highest("fits/test_rice_dither2_seed42.fits.fz"), 3.9814596);
  EXPECT_THAT(Pixels(Sample("fits/compressed_with_nan.fits")), testing::Contains(IsNan()).Times(1));
  EXPECT_THAT(Pixels(Sample("fits/blank.fits")), ElementsAre(IsNan()));
  EXPECT_THAT(Error(Sample("fits/tb.fits")), HasSubstr("table"));
  EXPECT_THAT(Error(Sample("fits/science-mef.fits")), HasSubstr("3 images"));
  EXPECT_THAT(Error(Sample("fits/arange.fits")), HasSubstr("cube"));
}

// The expected values are astropy's all_pix2world.
TEST_F(Frames, RealDistortions) {
  SKIP_WITHOUT_SAMPLES();
  for (const auto& [name, ra, dec] : std::vector<std::tuple<std::string, double, double>>{
           {"decam/science.fits", 318.08665920, -66.00927195},
           {"fits/sip-wcs.fit", 280.54411040, 0.11048366},
           {"fits/c4d_150329_083320_ooi_r_v1.fits.fz", 244.77846752, 12.07097373},
           {"fields/hst/science.fits", 263.93845732, 4.83200680},
           {"fits/m13_rice.fits", 250.46073448, 36.42117709}}) {
    const SkyPosition sky = Wcs::FromHeader(Must(ReadFrame(Sample(name), Plane::kScience)).wcs)
                                ->ToSky({40, 10})
                                .value();
    EXPECT_NEAR(sky.ra, ra, 1e-7) << name;
    EXPECT_NEAR(sky.dec, dec, 1e-7) << name;
  }
}

}  // namespace
}  // namespace rbserve
