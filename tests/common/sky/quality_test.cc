#include "common/sky/quality.h"

#include "common/sky/star_pattern.h"
#include "tests/support/files.h"
#include "tests/support/sky.h"
#include "tests/support/star_field.h"
#include "trainer/simulate/survey.h"

namespace rbserve {
namespace {

Detections Found(const Image& image) { return Must(Detect(image, {})); }

Image Minus(Image a, const Image& b) {
  for (size_t i = 0; i < a.pixels().size(); ++i) a.pixels()[i] -= b.pixels()[i];
  return a;
}

absl::Status CheckPair(const Detections& science, const Detections& difference) {
  return CheckSubtraction(science, difference, science.sources);
}

TEST(Quality, CloudsShowNoStars) {
  Image cloudy = NoisySky(256, 256, 5000);
  for (int i = 1; i < 10; ++i) AddTrack(cloudy, {20.0 * i, 30}, i - 1, 0.3 * i, 4000);
  EXPECT_THAT(ErrorOf(CheckScience(Found(cloudy), 1, 3)), HasSubstr("clouds"));
  EXPECT_TRUE(CheckScience(Found(StarGrid(3000)), 36, 10).ok());
}

TEST(Quality, GoodSubtractionsPass) {
  for (int seed = 1; seed <= 5; ++seed) {
    const Visit visit =
        Must(Survey({.size = 300, .transients = 10, .seed = 1ULL * seed}).Observe(0));
    const Detections difference = Found(visit.difference.image);
    EXPECT_EQ(ErrorOf(CheckDifference(difference)), "(no error)");
    EXPECT_EQ(ErrorOf(CheckScience(Found(visit.science.image), 5, 10)), "(no error)");
    EXPECT_EQ(ErrorOf(CheckPair(Found(visit.science.image), difference)), "(no error)");
  }
}

TEST(Quality, FailedSubtractionsAreNamed) {
  const Image science = Must(Survey({.size = 300, .seed = 1}).Observe(0)).science.image;
  const Image other_field = Must(Survey({.size = 300, .seed = 2}).Observe(0)).science.image;
  for (const auto& [difference, cause] :
       std::vector<std::pair<Image, std::string>>{{science, "no difference"},
                                                  {Minus(science, other_field), "another field"},
                                                  {Minus(NoisySky(300, 300), science), "clouds"}}) {
    EXPECT_THAT(ErrorOf(CheckDifference(Found(difference))), HasSubstr(cause));
    EXPECT_THAT(ErrorOf(CheckPair(Found(science), Found(difference))), HasSubstr(cause));
  }
}

TEST(Quality, SwappedFramesAreRefused) {
  const Visit visit = Must(Survey({}).Observe(0));
  EXPECT_THAT(ErrorOf(CheckScience(Found(visit.difference.image), 1, 3)),
              HasSubstr("looks like a difference"));
  EXPECT_THAT(ErrorOf(CheckPair(Found(StarStamp(256, 256, {48, 48})), Found(StarGrid(5000)))),
              HasSubstr("no difference"));
}

TEST(Quality, ACrowdedFieldDoesNotHideAWrongReference) {
  SKIP_WITHOUT_SAMPLES();
  for (const char* name : {"saao/event.fits.fz", "saao/science/0001.fits.fz"}) {
    const Image science = Must(ReadFrame(Sample(name), Plane::kScience)).image;
    Image shifted = science;
    std::ranges::rotate(shifted.pixels(), shifted.pixels().begin() + 10);
    for (const Image& reference : {Orient(science, 5), shifted}) {
      const Detections difference = Found(Minus(science, reference));
      EXPECT_THAT(ErrorOf(CheckDifference(difference)), HasSubstr("misaligned")) << name;
      EXPECT_THAT(ErrorOf(CheckPair(Found(science), difference)), HasSubstr("misaligned")) << name;
    }
  }
}

StarPattern RandomPattern(Random& random, double side) {
  std::vector<Source> sources(60);
  for (Source& source : sources) {
    source.position = {Uniform(random, 1, side), Uniform(random, 1, side)};
  }
  return MakeStarPattern(sources);
}

TEST(StarPattern, FindsShiftsAndFlipsAndTellsFieldsApart) {
  Random random = MakeRandom(1);
  for (int trial = 0; trial < 100; ++trial) {
    const double side = trial % 3 == 0 ? 8000 : 500;
    const StarPattern pattern = RandomPattern(random, side);
    const Pose truth{.to = {Uniform(random, -900, 900), Uniform(random, -900, 900)},
                     .degrees = trial % 2 * 180.0};
    StarPattern anchor = RandomPattern(random, side);
    EXPECT_FALSE(MatchShiftedPatterns(pattern, anchor)) << trial;
    EXPECT_FALSE(MatchTurnedPatterns(pattern, anchor)) << trial;
    for (int i = 0; i < 16; ++i) {
      anchor[i] = truth({pattern[i].x + Normal(random, 1), pattern[i].y + Normal(random, 1)});
    }
    const Transform found = MatchShiftedPatterns(pattern, anchor).value();
    EXPECT_LT(Distance(found({300, 400}), truth({300, 400})), 1.5);
  }
}

TEST(Quality, MaskedBrightStarsDoNotMakeManyTransientsAFailedSubtraction) {
  Image science = NoisySky(400, 400, 1000);
  Image difference = NoisySky(400, 400, 0, 2);
  for (int i = 0; i < 81; ++i) {
    const Position at{40.0 + 40 * (i % 9), 40 + 40 * std::floor(i / 9.0)};
    AddSource(science, at, i < 50 ? 1e5 : 1e4, {});
    if (i < 50) difference(at.x - 1, at.y - 1) = kMissing;
    if (i < 20) AddSource(difference, {at.x + 20, at.y + 20}, 1e4, {});
  }
  const Detections stars = Must(Detect(science, {.saturation = HUGE_VAL}));
  Must(CheckSubtraction(stars, Must(Detect(difference, {})), stars.sources));
}

}  // namespace
}  // namespace rbserve
