#include <numbers>
#include <set>

#include "common/image/scaling.h"
#include "common/sky/centroid.h"
#include "tests/support/files.h"
#include "trainer/learn/dataset.h"
#include "trainer/simulate/labelled_stamps.h"
#include "trainer/simulate/simulated_set.h"
#include "trainer/simulate/squeeze.h"
#include "trainer/simulate/survey.h"

namespace rbserve {
namespace {

double PlainValue(const Mixture& mixture, double x, double y) {
  double value = 0;
  for (const auto& [weight, offset, c] : mixture) {
    const double dx = x - offset.x;
    const double dy = y - offset.y;
    const double determinant = c.xx * c.yy - c.xy * c.xy;
    const double square = (c.yy * dx * dx - 2 * c.xy * dx * dy + c.xx * dy * dy) / determinant;
    value += weight * std::exp(-square / 2) / (2 * std::numbers::pi * std::sqrt(determinant));
  }
  return value;
}

double SumAround(const Image& image, Position at, int side) { return Sum(Crop(image, at, side)); }

TEST(Mixture, IsDrawnAsTheFormulaGivesIt) {
  Random random = MakeRandom(1);
  for (int trial = 0; trial < 40; ++trial) {
    const Mixture shape =
        Convolved({{1,
                    {},
                    Covariance::Ellipse(LogUniform(random, 0.3, 6), Uniform(random, 1, 5),
                                        AnyAngle(random))}},
                  Streak(Uniform(random, 0, 9), AnyAngle(random), 3));
    const Position at{Uniform(random, -5, 35), Uniform(random, -5, 25)};
    Image image(30, 20);
    Draw(shape, at, 1000, 1e-4, image);
    for (int y = 0; y < 20; ++y) {
      for (int x = 0; x < 30; ++x) {
        ASSERT_NEAR(image(x, y), 1000 * PlainValue(shape, x + 1 - at.x, y + 1 - at.y), 1e-3);
      }
    }
  }
}

TEST(Optics, HasTheFwhmThatWasAskedFor) {
  Random random = MakeRandom(1);
  for (const double fwhm : {1.5, 3.0, 8.0}) {
    for (const double wings : {0.0, 1.0}) {
      const Mixture psf = Optics({.wings = wings, .elongation = 1}, fwhm, 100, random).At({9, 70});
      EXPECT_NEAR(PlainValue(psf, fwhm / 2, 0) / PlainValue(psf, 0, 0), 0.5, 0.01);
    }
  }
}

TEST(Detector, BleedsAlongAColumnAndKeepsTheCharge) {
  Random random = MakeRandom(1);
  Image light(41, 41);
  light(20, 20) = 9000;
  const Image read =
      Detector({.gain = 1e12, .saturation = 1000, .bleeds = true}, 1, 41, random).Read(light);
  EXPECT_NEAR(Sum(read), 9000, 0.1);
  EXPECT_NEAR(read(20, 16), 1000, 0.1);
  EXPECT_NEAR(read(20, 24), 1000, 0.1);
  EXPECT_EQ(read(19, 20), 0);
}

TEST(FourierSubtraction, CancelsAStarInEachWayAndKeepsANewOnesFlux) {
  const auto frame = [](double sigma, int side, Position at, double flux) {
    Image image(side, side);
    Draw({{1, {}, Covariance::Ellipse(sigma, 1.2, sigma)}}, at, flux, 1e-9, image);
    return image;
  };
  for (const Method method : {Method::kZogy, Method::kOneKernel, Method::kCrossConvolution}) {
    for (const auto& [now, before] : {std::pair(1.9, 1.2), std::pair(1.2, 1.9)}) {
      const FourierSubtraction subtraction(method, frame(before, 80, {20.3, 55.6}, 1e4),
                                           {frame(now, 31, {16, 16}, 1), 2},
                                           {frame(before, 31, {16, 16}, 1), 1}, 0.005);
      Image science = frame(now, 80, {20.3, 55.6}, 1e4);
      Draw({{1, {}, Covariance::Ellipse(now, 1.2, now)}}, {60, 20}, 1e4, 1e-9, science);
      const Image difference = subtraction.Difference(science);
      EXPECT_NEAR(SumAround(difference, {60, 20}, 25), 1e4, 100);
      const auto [low, high] = std::ranges::minmax(Crop(difference, {20, 56}, 15).pixels());
      EXPECT_LT(high - low, 0.02 * difference(59, 19));
    }
  }
}

TEST(Survey, ItsTruthIsWhatTheDifferenceHolds) {
  const Visit visit = Must(Survey({.size = 400, .transients = 12, .seed = 3}).Observe(0));
  ASSERT_EQ(visit.transients.size(), 12);
  std::vector<float> ratios;
  for (const Change& one : visit.transients) {
    EXPECT_LT(Distance(WindowedCentre(visit.difference.image, one.position, 3.3), one.position),
              0.5);
    ratios.push_back(SumAround(visit.difference.image, one.position, 13) / one.flux);
  }
  std::ranges::sort(ratios);
  EXPECT_NEAR(ratios[6], 0.95, 0.08);
}

TEST(Survey, OurOwnSubtractionMakesTheDifferenceUnlessThereAreNoStarsToFit) {
  EXPECT_TRUE(Must(Survey({.size = 256}).Prepare(0)).differencer.is_ours());
  for (uint64_t seed = 1; seed <= 20; ++seed) {
    const Survey tiny({.size = 64, .seed = seed, .random_telescope = seed % 2 == 0});
    EXPECT_FALSE(IsConstant(Must(tiny.Observe(0)).difference.image));
  }
}

TEST(SimulatedStamps, HoldEveryKindAndTheRealOnesPeakAtTheirMiddle) {
  std::array<std::set<std::string>, 2> kinds;
  double real = 0;
  double peaked = 0;
  for (uint64_t seed = 1; seed <= 30; ++seed) {
    for (const auto& [row, stamps] : Must(SimulateStamps(seed, 29))) {
      kinds[row.real].insert(row.origin);
      const Image& difference = stamps[Plane::kDifference];
      const double core = SumAround(difference, Middle(difference), 3) / 9;
      if (!row.real || std::isnan(core)) continue;
      ++real;
      peaked += core > SkyOf(difference).level;
    }
  }
  EXPECT_GT(peaked / real, 0.98);
  EXPECT_THAT(kinds[1], testing::ElementsAre("asteroid", "brightening", "fading", "hostless",
                                             "nuclear", "supernova"));
  EXPECT_THAT(kinds[0],
              testing::ElementsAre("bad column", "banding", "blemish", "cosmic ray", "dark spot",
                                   "ghost", "hot pixel", "noise", "residual", "satellite"));
}

TEST(SimulatedStamps, CanBeSqueezedToBytes) {
  Random random = MakeRandom(1);
  for (LabelledStamp& one : Must(SimulateStamps(2, 29))) {
    SqueezeToBytes(one.stamps, random);
    EXPECT_TRUE(std::ranges::all_of(one.stamps[Plane::kDifference].pixels(), [](float pixel) {
      return pixel >= 0 && pixel <= 255 && pixel == std::round(pixel);
    }));
  }
}

using SimulatedSet = FileTest;

TEST_F(SimulatedSet, RepeatsOnAnyThreadsAndSharesNoTelescopeWithPretraining) {
  Must(BuildSimulatedSet({{Path("a")}, 3, 1, 1}));
  Must(BuildSimulatedSet({{Path("b")}, 3, 1, 3}));
  Must(BuildSimulatedSet({{Path("c")}, 3, 1, 2, true}));
  EXPECT_TRUE(Must(ReadFile(Path("a"))) == Must(ReadFile(Path("b"))));
  EXPECT_EQ(Must(Dataset::Open({Path("a"), Path("c")})).index().groups.size(), 6);
}

}  // namespace
}  // namespace rbserve
