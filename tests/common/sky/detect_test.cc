#include "common/sky/detect.h"

#include <fstream>
#include <set>
#include <sstream>

#include "common/base/statistics.h"
#include "common/formats/frame.h"
#include "common/sky/background.h"
#include "common/sky/deblend.h"
#include "common/sky/islands.h"
#include "tests/support/files.h"
#include "tests/support/sky.h"

namespace rbserve {
namespace {

double Distance(const Source& source, Position at) {
  return std::hypot(source.position.x - at.x, source.position.y - at.y);
}

Source Nearest(const Detections& found, Position at) {
  if (found.sources.empty()) throw std::runtime_error("nothing was detected");
  return std::ranges::min(found.sources, {}, [&](const Source& s) { return Distance(s, at); });
}

TEST(Background, FollowsAGradientToTheEdgesAndAcrossAGap) {
  Image image = StarGrid(20'000);
  const auto truth = [](int x, int y) { return 1000 + 0.1 * x - 0.05 * y; };
  for (int y = 0; y < 256; ++y) {
    for (int x = 0; x < 256; ++x) {
      image(x, y) += x / 64 == 1 && y / 64 == 2 ? kMissing : truth(x, y) - 1000;
    }
  }
  const Background background = Must(EstimateBackground(image));
  EXPECT_NEAR(background.rms, 10.3, 0.6);
  for (const int y : {0, 100, 150, 255}) {
    for (const int x : {0, 100, 255}) EXPECT_NEAR(background.level(x, y), truth(x, y), 3);
  }
}

TEST(Background, RefusesBlankFrames) {
  EXPECT_THAT(ErrorOf(EstimateBackground(Image(90, 90, 5))), HasSubstr("constant"));
  EXPECT_THAT(ErrorOf(EstimateBackground(Image(90, 90, kMissing))), HasSubstr("missing"));
}

TEST(Detect, NoiseAloneGivesNothing) {
  EXPECT_THAT(Must(Detect(NoisySky(300, 200, 1000), {})).sources, IsEmpty());
}

TEST(Detect, MeasuresAStarInALopsidedFrame) {
  Image image = NoisySky(200, 90, 1000);
  AddSource(image, {150.3, 20.7}, 50'000, {.fwhm = 4, .beta = 50});
  const Detections found = Must(Detect(image, {.gain = 2}));
  ASSERT_EQ(found.sources.size(), 1);
  const Source& star = found.sources[0];
  EXPECT_LT(Distance(star, {150.3, 20.7}), 0.03);
  EXPECT_NEAR(star.flux, 50'000, 1000);
  EXPECT_NEAR(star.fwhm, 4, 0.1);
  EXPECT_EQ(star.flags, 0);
  // Half the flux is the variance that its photons add.
  const double sky_only = Must(Detect(image, {})).sources[0].flux_error;
  EXPECT_NEAR(star.flux_error, std::sqrt(sky_only * sky_only + star.flux / 2), 0.1);
}

TEST(Detect, UnitsDoNotMatter) {
  const Detections plain = Must(Detect(StarGrid(5000), {}));
  for (const double scale : {1e-18, 1e30}) {
    Image image = StarGrid(5000);
    for (float& pixel : image.pixels()) pixel *= scale;
    const Detections found = Must(Detect(image, {}));
    ASSERT_EQ(found.sources.size(), 36);
    EXPECT_NEAR(Nearest(found, {28, 68}).flux / scale, Nearest(plain, {28, 68}).flux, 1);
  }
}

TEST(Detect, SplitsAndFlagsABlend) {
  Image image = NoisySky(100, 100);
  AddSource(image, {45, 50}, 30'000, {});
  AddSource(image, {53, 52}, 10'000, {});
  const Detections found = Must(Detect(image, {}));
  ASSERT_EQ(found.sources.size(), 2);
  EXPECT_LT(Distance(found.sources[0], {45, 50}), 0.3);
  EXPECT_LT(Distance(found.sources[1], {53, 52}), 0.3);
  EXPECT_TRUE(found.sources[0].flags & found.sources[1].flags & kBlended);
}

TEST(Detect, ABrightStarsWingsAreNoSources) {
  Image image = NoisySky(200, 200);
  AddSource(image, {100, 100}, 3e6, {.fwhm = 4, .beta = 2});
  EXPECT_EQ(Must(Detect(image, {})).sources.size(), 1);
}

TEST(Detect, DeblendingKeepsEveryPixelOnce) {
  Random random = MakeRandom(2);
  size_t splits = 0;
  for (int trial = 0; trial < 20; ++trial) {
    Image image = NoisySky(60, 60, 0, trial);
    for (int i = 0; i < 12; ++i) {
      AddSource(image, {Uniform(random, 1, 60), Uniform(random, 1, 60)}, Uniform(random, 1e3, 1e5),
                {});
    }
    for (const std::vector<Pixel>& island : FindIslands(image, 20, 5)) {
      std::multiset<std::pair<int, int>> before;
      std::multiset<std::pair<int, int>> after;
      for (const Pixel& pixel : island) before.emplace(pixel.x, pixel.y);
      for (const Footprint& part : Deblend(island, 20)) {
        splits += part.blended;
        for (const Pixel& pixel : part.pixels) after.emplace(pixel.x, pixel.y);
      }
      EXPECT_EQ(after, before);
    }
  }
  EXPECT_GT(splits, 50);
}

TEST(Detect, MissingPixelsMakeNoDetectionAndNoCentre) {
  Image image = NoisySky(150, 150, 1000);
  AddSource(image, {100, 100}, 50'000, {});
  AddSource(image, {2, 120}, 50'000, {});
  image(99, 99) = kMissing;
  for (int y = 0; y < 60; ++y) std::fill_n(&image(0, y), 70, kMissing);
  const Detections found = Must(Detect(image, {}));
  ASSERT_EQ(found.sources.size(), 2);
  const Source holed = Nearest(found, {100, 100});
  EXPECT_EQ(Distance(holed, {100, 100}), 1);
  EXPECT_EQ(holed.flags, kTruncated);
  EXPECT_EQ(Nearest(found, {2, 120}).flags, kTruncated | kApertureIncomplete);
}

TEST(Detect, TellsStarsFromGalaxiesAndCosmicRays) {
  Image image = StarGrid(8000);
  AddSource(image, {48, 48}, 20'000, {.fwhm = 5, .elongation = 1.5});
  AddTrack(image, {88, 88}, 1, 0, 3000);
  const Detections found = Must(Detect(image, {}));
  EXPECT_NEAR(found.fwhm, 3.1, 0.3);
  EXPECT_LT(Nearest(found, {48, 48}).stellarity, 0.1);
  EXPECT_LT(Nearest(found, {88, 88}).stellarity, 0.1);
  EXPECT_EQ(std::ranges::count_if(found.sources, [](auto& s) { return s.stellarity > 0.5; }), 36);
}

TEST(Detect, FindsTheStarsWhereGalaxiesOutnumberThem) {
  Image image = NoisySky(620, 620);
  Random random = MakeRandom(1);
  for (int i = 0; i < 400; ++i) {
    const int row = i / 20;
    AddSource(image, {25.0 + i % 20 * 30, 25.0 + row * 30}, 10'000,
              {.fwhm = i % 8 == 0 ? 3 : Uniform(random, 4.2, 5.5)});
  }
  const Detections found = Must(Detect(image, {}));
  EXPECT_NEAR(found.fwhm, 3.1, 0.3);
  EXPECT_EQ(std::ranges::count_if(found.sources, [](auto& s) { return s.stellarity > 0.5; }), 50);
}

TEST(Detect, UndersampledStarsAreThick) {
  Image image = NoisySky(256, 256);
  for (int i = 0; i < 36; ++i) {
    const int row = i / 6;
    AddSource(image, {28 + i % 6 * 40.1, 28 + row * 40.1}, 10'000, {.fwhm = 1.7});
  }
  EXPECT_GE(std::ranges::count_if(Must(Detect(image, {})).sources, &Source::IsThick), 32);
}

TEST(Detect, EstimatesSaturationOnlyFromFlatTops) {
  Image image = StarGrid(100'000);
  AddSource(image, {48.5, 48.5}, 5e6, {});
  EXPECT_EQ(Must(Detect(image, {})).saturation, std::nullopt);
  for (float& pixel : image.pixels()) pixel = std::min(pixel, 40'000.0F);
  image(200, 5) = 90'000;
  const Detections found = Must(Detect(image, {}));
  EXPECT_NEAR(found.saturation.value(), 39'000, 1000);
  EXPECT_TRUE(Nearest(found, {48, 48}).flags & kSaturated);
  EXPECT_FALSE(Nearest(found, {108, 108}).flags & kSaturated);
  EXPECT_TRUE(Nearest(Must(Detect(image, {.saturation = 5000})), {108, 108}).flags & kSaturated);
}

TEST(Detect, OddFramesGiveFiniteMeasurements) {
  Random random = MakeRandom(5);
  size_t sources = 0;
  for (int trial = 0; trial < 200; ++trial) {
    Image image = NoisySky(1 + Pick(random, 90), 1 + Pick(random, 90), 0, trial);
    for (int i = 0; i < 10; ++i) {
      const std::array<float, 5> odd = {kMissing, 500, 3e38F, -3e38F, -500};
      image.pixels()[Pick(random, image.pixels().size())] = odd[Pick(random, odd.size())];
    }
    const absl::StatusOr<Detections> found = Detect(image, {.min_area = 1 + trial % 5});
    if (!found.ok()) continue;
    for (const Source& s : found->sources) {
      ++sources;
      ASSERT_TRUE(std::isfinite(s.flux + s.snr() + s.fwhm + s.stellarity)) << trial;
      ASSERT_FALSE(
          std::isnan(image.OrMissing(NearestIndex(s.position.x), NearestIndex(s.position.y))));
    }
  }
  EXPECT_GT(sources, 200);
}

TEST(Detect, AgreesWithSExtractorOnARealFrame) {
  SKIP_WITHOUT_SAMPLES();
  const Frame frame = Must(ReadFrame(Sample("saao/science/0001.fits.fz"), Plane::kScience));
  const Detections found = Must(Detect(frame.image, {.gain = frame.calibration.gain}));
  std::ifstream catalogue(Sample("catalogues/saao_0001.cat"));
  double total = 0;
  double clean = 0;
  std::vector<float> offsets;
  std::vector<float> flux_ratios;
  std::vector<float> fwhm_ratios;
  for (std::string line; std::getline(catalogue, line);) {
    if (line.starts_with('#')) continue;
    std::istringstream in(line);
    const std::vector<double> row{std::istream_iterator<double>(in), {}};
    ++total;
    if (row[11] != 0 || row[6] <= 5 * row[7]) continue;
    ++clean;
    const Source ours = Nearest(found, {row[1], row[2]});
    if (Distance(ours, {row[1], row[2]}) > 2) continue;
    offsets.push_back(Distance(ours, {row[1], row[2]}));
    flux_ratios.push_back(ours.flux / row[6]);
    fwhm_ratios.push_back(ours.fwhm / row[9]);
  }
  EXPECT_GE(offsets.size() / clean, 0.98);
  EXPECT_LT(Median(offsets), 0.15);
  EXPECT_NEAR(found.sources.size() / total, 1, 0.1);
  EXPECT_NEAR(Median(flux_ratios), 1, 0.02);
  EXPECT_NEAR(Median(fwhm_ratios), 1, 0.05);
  EXPECT_NEAR(found.saturation.value(), 64'000, 1300);
  std::cout << offsets.size() << " of " << clean << " found, median offset " << Median(offsets)
            << ", " << found.sources.size() << " detections against " << total << '\n';
}

}  // namespace
}  // namespace rbserve
