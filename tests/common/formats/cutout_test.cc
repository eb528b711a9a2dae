#include "common/formats/cutout.h"

#include "common/base/random.h"
#include "tests/support/alerts.h"
#include "tests/support/sky.h"
#include "tests/support/stamp_rows.h"

namespace rbserve {
namespace {

using Cutouts = FileTest;

TEST_F(Cutouts, AgreeWithCfitsioForEveryBitpix) {
  Random random = MakeRandom(1);
  for (int trial = 0; trial < 60; ++trial) {
    const int bitpix = std::array{8, 16, 32, 64, -32, -64}[trial % 6];
    const int64_t width = 4 + Pick(random, 40);
    const int64_t height = 4 + Pick(random, 40);
    const auto data = [&]<typename T>(T lowest) {
      std::vector<T> values(width * height);
      for (T& value : values) value = lowest + Pick(random, 200);
      return BigEndian(values);
    };
    const std::string bytes = bitpix == 8     ? data(uint8_t{0})
                              : bitpix == 16  ? data(int16_t{-90})
                              : bitpix == 32  ? data(int32_t{-90})
                              : bitpix == 64  ? data(int64_t{-90})
                              : bitpix == -32 ? data(-90.5F)
                                              : data(-90.5);
    Cards cards = {{"BZERO", "3.2768D4"}, {"BSCALE", "0.25 / a comment"}};
    if (bitpix > 0) cards.emplace_back("BLANK", "9");
    const std::string file =
        PrimaryHdu(bitpix, {width, height}, bytes, trial % 4 ? cards : Cards());
    const Image expected = Must(ReadFirst(Write("a.fits", file)))[Plane::kDifference];
    const Image image = Must(ParseCutout(trial % 5 ? file : Gzip(file))).image;
    EXPECT_EQ(SizeText(image), SizeText(expected));
    EXPECT_THAT(image.pixels(),
                testing::Pointwise(testing::NanSensitiveFloatEq(), expected.pixels()));
  }
}

TEST_F(Cutouts, ALooseFirstCardAndNoLastPaddingAreRead) {
  const Image stamp = NoisySky(7, 5);
  std::string file = FitsOf(stamp);
  file.replace(0, 30, "SIMPLE  =  T                  ");
  EXPECT_EQ(Must(ReadFirst(Write("saved.fits.gz", Gzip(file))))[Plane::kDifference].pixels(),
            stamp.pixels());
  EXPECT_EQ(Must(ParseCutout(file.substr(0, 2880 + 140))).image.pixels(), stamp.pixels());
}

TEST_F(Cutouts, TheImageIsFoundAmongOtherHdus) {
  const Image stamp = NoisySky(6, 6);
  const std::string rubins = RubinCutout(stamp, {2.5, 4});
  const Cutout cutout = Must(ParseCutout(rubins + FloatExtension("NOVEL", {6, 6}, Ramp(36))));
  EXPECT_EQ(cutout.image.pixels(), stamp.pixels());
  EXPECT_EQ(cutout.reference_pixel->x, 2.5);
  EXPECT_EQ(Must(ReadFirst(Write("saved.fits", rubins))).position->y, 4);
  EXPECT_EQ(Must(ParseCutout(EmptyPrimaryHdu() + FloatExtension("MASK", {4, 4}, Ramp(16, 50)) +
                             FloatExtension("", {4, 4, 1}, Ramp(16))))
                .image.pixels(),
            Ramp(16));
}

TEST_F(Cutouts, BadOnesGetTheirCause) {
  const std::string good = FitsOf(NoisySky(30, 30));
  const auto claiming = [&](uint32_t size) {
    const std::string gzip = Gzip(good);
    return absl::StrCat(gzip.substr(0, gzip.size() - 4), AsBytes(std::vector{size}));
  };
  const std::string extension = FloatExtension("DIFF", {4, 4}, Ramp(16));
  for (const auto& [bytes, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "not a FITS file"},
           {good.substr(0, 300), "cut off"},
           {good.substr(0, 4000), "has 1120 bytes of data but its header calls for 3600"},
           {Gzip(good).substr(0, 2000), "cut off"},
           {claiming(100), "damaged"},
           {claiming(100'000), "damaged"},
           {Gzip(good + std::string(20 << 20, '\0')), "limit is 8388608"},
           {PrimaryHdu(-32, {40'000, 20}, ""), "40000×20 but the limit is 512"},
           {Gzip(FitsOf(Image(513, 4))), "513×4 but the limit is 512"},
           {PrimaryHdu(-32, {1LL << 40, 1LL << 40}, ""), "claims"},
           {PrimaryHdu(-32, {-4, 4}, ""), "NAXIS1"},
           {PrimaryHdu(24, {4, 4}, ""), "BITPIX"},
           {FitsOf(Image(4, 4), {{"BZERO", "'none'"}}), "BZERO is not a number"},
           {PrimaryHdu(-32, {4, 4, 3}, BigEndian(Ramp(48))), "cube"},
           {good + extension, "2 images"},
           {EmptyPrimaryHdu({{"ZIMAGE", "T"}}), "tile-compressed"},
           {EmptyPrimaryHdu(), "no image"}}) {
    EXPECT_THAT(ErrorOf(ParseCutout(bytes)), HasSubstr(cause));
  }
}

}  // namespace
}  // namespace rbserve
