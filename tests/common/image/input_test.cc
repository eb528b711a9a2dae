#include "common/image/input.h"

#include <set>

#include "tests/support/files.h"
#include "tests/support/sky.h"

namespace rbserve {
namespace {

InputSpec Spec(int size = 21) { return {{Plane::kDifference}, size}; }

Candidate With(Image difference, std::optional<Position> position = {}) {
  Candidate candidate{.position = position};
  candidate[Plane::kDifference] = std::move(difference);
  return candidate;
}

Image Numbered(int width, int height) {
  Image image(width, height);
  image.pixels() = Ramp(width * height);
  return image;
}

std::vector<float> Input(const Candidate& candidate, const InputSpec& spec = Spec()) {
  Batch batch(spec.RowSize());
  AppendInput(Must(CropToView(candidate, spec)), spec, batch);
  return {batch.row(0).begin(), batch.row(0).end()};
}

float Centre(const Candidate& candidate) {
  return Must(CropToView(candidate, Spec())).planes[0](10, 10);
}

std::vector<std::string> Flags(const Candidate& candidate) {
  return Must(CropToView(candidate, Spec())).flags;
}

TEST(Input, IsThePapersEquationOne) {
  Image stamp(3, 3);
  stamp.pixels() = {1, 2, 3, 4, 20, kMissing, 6, 7, 8};
  // The median is 5. With the gap filled, the mean is 56/9 and the mean square is 604/9.
  const double sigma = std::sqrt(604.0 / 9 - 56.0 * 56 / 81);
  const std::vector<float> input = Input(With(stamp), Spec(3));
  EXPECT_NEAR(input[0], -std::log10(1 + 4 / sigma), 1e-6);
  EXPECT_NEAR(input[4], std::log10(1 + 15 / sigma), 1e-6);
  EXPECT_EQ(input[5], 0);
}

TEST(Input, UnitsAndSkyLevelDoNotMatter) {
  const Image stamp = StarStamp(21, 21, {11, 11});
  for (const auto& [scale, sky] : {std::pair{1e-18, 0.0}, {1e30, 0}, {1e-28, 3e-26}, {1, 5000}}) {
    Image scaled = stamp;
    for (float& pixel : scaled.pixels()) pixel = pixel * scale + sky;
    EXPECT_THAT(Input(With(scaled)),
                testing::Pointwise(testing::FloatNear(2e-5), Input(With(stamp))));
  }
}

TEST(Input, PositionsAreFitsPixelsWithXAsTheColumn) {
  const Image lopsided = Numbered(50, 30);
  EXPECT_EQ(Centre(With(lopsided, Position{1, 1})), 1);
  EXPECT_EQ(Centre(With(lopsided, Position{40.49, 2.5})), 2 * 50 + 40);
  EXPECT_EQ(Centre(With(lopsided, Position{50.4, 30.4})), 1500);
}

TEST(Input, WithNoPositionTheSourceIsInTheMiddle) {
  EXPECT_EQ(Centre(With(Numbered(29, 29))), 14 * 29 + 15);
  EXPECT_EQ(Centre(With(Numbered(30, 30))), 15 * 30 + 16);
  EXPECT_THAT(ErrorOf(CropToView(With(Numbered(43, 63)), Spec())),
              AllOf(HasSubstr("43×63"), HasSubstr("position")));
}

TEST(Input, APositionOffTheStampIsAnError) {
  for (const Position at : {Position{0.49, 5}, {50.5, 5}, {5, 31}, {NAN, 5}, {5, 1e300}}) {
    EXPECT_THAT(ErrorOf(CropToView(With(Numbered(50, 30), at), Spec())),
                HasSubstr("not on the 50×30"));
  }
}

TEST(Input, EdgeFlag) {
  EXPECT_THAT(Flags(With(StarStamp(40, 40, {11, 30}), Position{11, 30})), IsEmpty());
  EXPECT_THAT(Flags(With(StarStamp(40, 40, {10, 30}), Position{10, 30})), ElementsAre("edge"));
  EXPECT_THAT(Flags(With(StarStamp(40, 40, {11, 31}), Position{11, 31})), ElementsAre("edge"));
  EXPECT_THAT(Flags(With(StarStamp(15, 15, {8, 8}))), ElementsAre("edge"));
}

TEST(Input, FillValuesAreMissingPixels) {
  Image with_nan = StarStamp(21, 21, {11, 11});
  for (int y = 0; y < 21; ++y) with_nan(0, y) = with_nan(1, y) = kMissing;
  for (const float fill : {HUGE_VALF, -HUGE_VALF, 1e-30F, -31415.0F, 0.0F}) {
    Image filled = with_nan;
    for (int y = 0; y < 21; ++y) filled(0, y) = filled(1, y) = fill;
    EXPECT_EQ(Input(With(filled)), Input(With(with_nan))) << fill;
  }
}

TEST(Input, AZeroFilledCornerIsMissing) {
  for (const int reach : {10, 20}) {
    Image zeros = NoisySky(29, 29, 1000);
    Image gaps = zeros;
    for (int y = 0; y < reach; ++y) {
      std::fill_n(&zeros(0, y), reach - y, 0);
      std::fill_n(&gaps(0, y), reach - y, kMissing);
    }
    EXPECT_EQ(Input(With(zeros)), Input(With(gaps))) << reach;
  }
}

TEST(Input, ADipIsFlaggedUnlessDeclared) {
  const Image peak = StarStamp(21, 21, {11, 11});
  Candidate dip = With(Negated(peak));
  EXPECT_THAT(Flags(dip), ElementsAre("dip"));
  dip.difference_is_dip = true;
  EXPECT_THAT(Flags(dip), IsEmpty());
  EXPECT_EQ(Input(dip), Input(With(peak)));
  dip[Plane::kDifference] = peak;
  EXPECT_THAT(Flags(dip), ElementsAre("dip"));
  for (int seed = 0; seed < 50; ++seed) {
    EXPECT_THAT(Flags(With(NoisySky(21, 21, 0, seed))), IsEmpty());
  }
}

TEST(Input, ADipLeavesTheOtherPlanesAlone) {
  Candidate candidate = With(Numbered(3, 3));
  candidate[Plane::kScience] = Numbered(3, 3);
  candidate.difference_is_dip = true;
  const InputSpec both{{Plane::kScience, Plane::kDifference}, 3};
  const View view = Must(CropToView(candidate, both));
  EXPECT_EQ(view.planes[0](1, 1), 5);
  EXPECT_EQ(view.planes[1](1, 1), -5);
  candidate[Plane::kScience] = Numbered(5, 5);
  EXPECT_THAT(ErrorOf(CropToView(candidate, both)), AllOf(HasSubstr("3×3"), HasSubstr("5×5")));
}

TEST(Input, UselessPlanesGetNoScore) {
  const auto error = [](const Image& stamp) { return ErrorOf(CropToView(With(stamp), Spec())); };
  EXPECT_THAT(error(Image()), HasSubstr("needs a difference"));
  EXPECT_THAT(error(Image(21, 21, 7)), HasSubstr("constant"));
  EXPECT_THAT(error(Image(21, 21, 0)), HasSubstr("constant"));
  EXPECT_THAT(error(Image(21, 21, kMissing)), HasSubstr("only missing"));
  Image hole = NoisySky(21, 21);
  hole(10, 10) = kMissing;
  EXPECT_THAT(error(hole), HasSubstr("centre is a missing pixel"));
}

TEST(Input, AnyScorableStampGivesFiniteFeatures) {
  Random random = MakeRandom(3);
  const std::vector<float> odd = {0, 1, kMissing, 3e38F, -3e38F, 1e-44F, HUGE_VALF, 1e-30F};
  int scored = 0;
  for (int trial = 0; trial < 500; ++trial) {
    Image stamp(21, 21, odd[Pick(random, odd.size())]);
    for (size_t n = Pick(random, 600); n > 0; --n) {
      stamp.pixels()[Pick(random, 441)] = odd[Pick(random, 1 + trial % odd.size())];
    }
    if (!CropToView(With(stamp), Spec()).ok()) continue;
    ++scored;
    for (const float feature : Input(With(stamp))) ASSERT_LE(std::abs(feature), 1.35) << trial;
  }
  EXPECT_GT(scored, 200);
}

TEST(Image, TheOrientationsAreDistinctAndKeepTheCentre) {
  std::set<std::vector<float>> seen;
  for (int i = 0; i < kOrientations; ++i) {
    const Image turned = Orient(Numbered(5, 5), i);
    EXPECT_EQ(turned(2, 2), 13);
    seen.insert(turned.pixels());
  }
  EXPECT_EQ(seen.size(), 8);
  EXPECT_EQ(Orient(Numbered(5, 5), 0).pixels(), Ramp(25));
}

TEST(Input, ASmallModelGetsTheMiddleOfTheScaledStamp) {
  const Candidate candidate{{Image(), Image(), StarStamp(29, 29, {14, 16})}};
  const InputSpec whole{{Plane::kDifference}, 21};
  const InputSpec small{.planes = whole.planes, .size = 21, .inner_size = 7};
  Batch all(whole.RowSize());
  Batch middle(small.RowSize());
  AppendInput(Must(CropToView(candidate, whole)), whole, all);
  AppendInput(Must(CropToView(candidate, small)), small, middle);
  ASSERT_EQ(middle.row_size(), 49);
  for (int i = 0; i < 49; ++i)
    EXPECT_EQ(middle.row(0)[i], all.row(0)[(7 + i / 7) * 21 + 7 + i % 7]);
}

}  // namespace
}  // namespace rbserve
