#include "trainer/learn/split.h"

#include <set>

#include "absl/strings/str_cat.h"
#include "common/base/random.h"
#include "tests/support/star_field.h"
#include "tests/support/status.h"

namespace rbserve {
namespace {

struct Observed {
  SetIndex index;
  std::vector<int> star;  // Which one each row shows.
};

// Half of the frames are real and half bogus. Each is shifted, and some are flipped or turned.
Observed Observe(int frames, int fields, int stars, double side) {
  Observed observed;
  for (int frame = 0; frame < frames; ++frame) {
    const int field = frame / 2 % fields;
    Random sky = MakeRandom(field);
    Random telescope = MakeRandom(1000 + frame);
    const Pose pose{.to = {Uniform(telescope, -150, 150), Uniform(telescope, -150, 150)},
                    .degrees = std::array{0.0, 37.0, 180.0}[frame % 3]};
    std::vector<Source> sources(stars);
    for (int star = 0; star < stars; ++star) {
      sources[star].position = pose({Uniform(sky, 1, side), Uniform(sky, 1, side)});
      observed.index.rows.push_back({frame % 2 == 0, frame, sources[star].position});
      observed.star.push_back(field * stars + star);
    }
    observed.index.groups.push_back({absl::StrCat(frame), MakeStarPattern(sources)});
  }
  return observed;
}

// Returns how many rows were held out.
size_t ExpectNoLeak(const Observed& observed, const Split& split) {
  std::set<uint32_t> held_out;
  for (const Split::Fold fold : split.folds) {
    std::set<int> groups;
    std::set<int> stars;
    for (const uint32_t row :
         split.TrainingRows(split.hold_out ? split.folds : std::vector{fold})) {
      groups.insert(observed.index.rows[row].group);
      stars.insert(observed.star[row]);
    }
    const RowList rows = split.HeldOut(fold);
    size_t seen_groups = 0;
    size_t seen_stars = 0;
    for (const uint32_t row : rows) {
      EXPECT_TRUE(held_out.insert(row).second);
      seen_groups += groups.contains(observed.index.rows[row].group);
      seen_stars += stars.contains(observed.star[row]);
    }
    EXPECT_EQ(seen_groups, split.group_parts > 0 ? 0 : rows.size());
    // A star on a region's border can fall on either side.
    EXPECT_LE(seen_stars, 0.03 * rows.size());
  }
  return held_out.size();
}

TEST(Split, ARepeatedFieldHoldsOutFramesAndStars) {
  const Observed observed = Observe(20, 1, 300, 600);
  const Split split = Must(MakeSplit(observed.index, 0.01, 1));
  EXPECT_FALSE(split.hold_out);
  EXPECT_EQ(split.group_parts, 5);
  EXPECT_EQ(ExpectNoLeak(observed, split), 6000);
  EXPECT_EQ(Must(MakeSplit(observed.index, 0.01, 1)).region_part, split.region_part);
  EXPECT_NE(Must(MakeSplit(observed.index, 0.01, 2)).region_part, split.region_part);
}

TEST(Split, CrossValidationStopsWhenItHasRowsEnough) {
  const Observed observed = Observe(40, 1, 2000, 2000);
  const Split split = Must(MakeSplit(observed.index, 0.01, 1));
  EXPECT_EQ(split.folds.size(), 5);
  EXPECT_NEAR(ExpectNoLeak(observed, split), 16'000, 500);
}

TEST(Split, TwoFramesSplitByRegionAlone) {
  const Observed observed = Observe(2, 1, 500, 1000);
  const Split split = Must(MakeSplit(observed.index, 0.01, 1));
  EXPECT_EQ(split.group_parts, 0);
  EXPECT_EQ(ExpectNoLeak(observed, split), 1000);
}

TEST(Split, ALargeSetHoldsOutLittle) {
  Observed observed = Observe(100, 50, 1500, 4000);
  // Differences share no stars with science frames here, as with fields that are never revisited.
  for (size_t i = 0; i < observed.star.size(); ++i) {
    observed.star[i] = 2 * observed.star[i] + observed.index.rows[i].real;
  }
  const Split split = Must(MakeSplit(observed.index, 0.01, 1));
  EXPECT_TRUE(split.hold_out);
  EXPECT_EQ(split.region_parts, 0);
  EXPECT_EQ(ExpectNoLeak(observed, split), 12'000);
  EXPECT_EQ(split.TrainingRows(split.folds).size(), 138'000);
}

TEST(Split, TooLittleIsAnError) {
  EXPECT_THAT(ErrorOf(MakeSplit(Observe(2, 1, 10, 500).index, 0.01, 1)),
              HasSubstr("10 real and 10"));
  EXPECT_THAT(ErrorOf(MakeSplit(Observe(2, 1, 50, 20).index, 0.01, 1)), HasSubstr("at least 5"));
}

}  // namespace
}  // namespace rbserve
