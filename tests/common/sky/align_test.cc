#include "common/sky/align.h"

#include "common/sky/asterisms.h"
#include "common/sky/point_index.h"
#include "tests/support/star_field.h"
#include "tests/support/status.h"

namespace rbserve {
namespace {

// The largest error over the stars that both frames show.
double WorstError(const std::vector<Star>& stars, const Shot& science, const Shot& reference) {
  const Detections ours = DetectStars(Photograph(stars, science));
  const Detections theirs = DetectStars(Photograph(stars, reference));
  const Alignment alignment = Must(Align(ours, theirs));
  double worst = 0;
  for (const Star& star : stars) {
    const Position from = science.pose(star.position);
    const Position to = reference.pose(star.position);
    if (!ours.signal.Covers(from) || !theirs.signal.Covers(to)) continue;
    worst = std::max({worst, Distance(alignment.to_reference(from), to),
                      Distance(alignment.to_science(to), from)});
  }
  return worst;
}

TEST(Align, FindsAnyShiftTurnMirrorAndScale) {
  Random random = MakeRandom(1);
  for (int trial = 0; trial < 24; ++trial) {
    const Shot reference{.width = static_cast<int>(Uniform(random, 300, 500)),
                         .height = static_cast<int>(Uniform(random, 300, 500)),
                         .pose = {{200, 200},
                                  {Uniform(random, 100, 300), Uniform(random, 100, 300)},
                                  trial < 2 ? 180 : Uniform(random, 0, 360),
                                  LogUniform(random, 0.7, 1.4),
                                  trial % 2 == 1},
                         .psf = Shot::Seeing(Uniform(random, 2, 4.5)),
                         .transparency = LogUniform(random, 0.3, 3),
                         .seed = 2};
    EXPECT_LT(WorstError(RandomStars(200, 400, trial), {}, reference), 0.2) << trial;
  }
}

TEST(Align, DescribesWhatItFound) {
  const std::vector<Star> stars = RandomStars(150, 400);
  const Shot turned{.pose = {{200, 200}, {200, 200}, 37, 1.1, true}, .seed = 2};
  const Transform found =
      Must(Align(DetectStars(Photograph(stars, {})), DetectStars(Photograph(stars, turned))))
          .to_reference;
  EXPECT_NEAR(found.RotationDegrees(), 37, 0.02);
  EXPECT_NEAR(found.Scale(), 1.1, 1e-3);
  EXPECT_TRUE(found.IsMirrored());
  EXPECT_EQ(found.order(), 1);
}

TEST(Align, FollowsDistortion) {
  const Shot bent{
      .width = 512, .height = 512, .pose = {{256, 256}, {250, 260}, 12, 1, false, 4}, .seed = 2};
  EXPECT_LT(WorstError(RandomStars(500, 512), {.width = 512, .height = 512}, bent), 0.25);
}

TEST(Align, FindsASmallFrameInALargeOneAndTheReverse) {
  const std::vector<Star> stars = RandomStars(2000, 1400);
  const Shot large{.width = 1400, .height = 1400};
  const Shot small{.width = 200, .height = 240, .pose = {{1100, 300}, {100, 120}, 70}, .seed = 2};
  EXPECT_LT(WorstError(stars, small, large), 0.2);
  EXPECT_LT(WorstError(stars, large, small), 0.2);
}

TEST(Align, NeedsOnlyACornerOrAFewStars) {
  EXPECT_LT(WorstError(RandomStars(700, 700), {}, {.pose = {{260, 240}}, .seed = 2}), 0.2);
  EXPECT_LT(WorstError(RandomStars(7, 380), {}, {.pose = {{}, {9, 5}}, .seed = 2}), 0.3);
}

TEST(Align, HotPixelsDoNotHoldTheFramesStill) {
  const std::vector<Star> stars = RandomStars(25, 400);
  Image science = Photograph(stars, {});
  Image reference = Photograph(stars, {.pose = {{}, {17, -6}}, .seed = 2});
  for (const Star& hot : RandomStars(300, 399, 5)) {
    for (Image* image : {&science, &reference}) (*image)(hot.position.x, hot.position.y) += 50'000;
  }
  const Alignment alignment = Must(Align(DetectStars(science), DetectStars(reference)));
  EXPECT_LT(Distance(alignment.to_reference({200, 200}), {217, 194}), 0.3);
}

TEST(Align, RefusesWithTheCause) {
  const Detections field = DetectStars(Photograph(RandomStars(300, 400), {}));
  for (int seed = 2; seed < 8; ++seed) {
    const Detections other = DetectStars(Photograph(RandomStars(10 * seed * seed, 400, seed), {}));
    EXPECT_THAT(ErrorOf(Align(field, other)), HasSubstr("another field"));
  }
  EXPECT_THAT(ErrorOf(Align(DetectStars(Photograph(RandomStars(3, 400), {})), field)),
              HasSubstr("each needs 5"));
}

TEST(Asterisms, ChanceGivesNoMatch) {
  for (int trial = 0; trial < 100; ++trial) {
    std::array<std::vector<Position>, 2> lists;
    for (int i = 0; i < 2; ++i) {
      for (const Star& star : RandomStars(5 + trial / 2, 300, 2 * trial + i)) {
        lists[i].push_back(star.position);
      }
    }
    EXPECT_THAT(MatchAsterisms(lists[0], lists[1], 1.5), IsEmpty()) << trial;
  }
}

TEST(PointIndex, AgreesWithAPlainSearch) {
  std::vector<Position> points;
  for (const Star& star : RandomStars(300, 100)) points.push_back(star.position);
  const PointIndex index(points);
  for (const Star& query : RandomStars(50, 100, 2)) {
    std::vector<size_t> near;
    const auto distance = [&](size_t i) { return Distance(points[i], query.position); };
    for (size_t i = 0; i < points.size(); ++i) {
      if (distance(i) < 4) near.push_back(i);
    }
    std::ranges::sort(near, {}, distance);
    EXPECT_EQ(index.AllWithin(query.position, 4), near);
    EXPECT_EQ(index.Nearest(query.position, near.size()), near);
    EXPECT_EQ(index.NearestWithin(query.position, 4),
              near.empty() ? std::nullopt : std::optional(near[0]));
  }
  EXPECT_FALSE(PointIndex({}).NearestWithin({}, 1));
  EXPECT_THAT(PointIndex({}).AllWithin({}, 1), IsEmpty());
}

}  // namespace
}  // namespace rbserve
