#include "common/image/input.h"
#include "tests/support/sky.h"
#include "tests/support/status.h"

namespace rbserve {
namespace {

using testing::FloatNear;
using testing::Pointwise;

absl::StatusOr<View> ViewOf(const Image& stamp, int size, Scaling scaling,
                            std::optional<Position> at = {}) {
  return CropToView({{Image(), Image(), stamp}, at}, {{Plane::kDifference}, size, scaling});
}

std::vector<float> Scaled(const Image& stamp, int size, Scaling scaling,
                          std::optional<Position> at = {}) {
  Batch batch(size * size);
  AppendInput(Must(ViewOf(stamp, size, scaling, at)), {{Plane::kDifference}, size, scaling}, batch);
  return batch.values();
}

Image Of(int width, std::vector<float> pixels) {
  Image image(width, pixels.size() / width);
  image.pixels() = std::move(pixels);
  return image;
}

TEST(Scaling, ThoseOfImportedModels) {
  const Image stamp = Of(2, {1, kMissing, 4, 8});
  const auto near = [](const std::vector<float>& values) {
    return Pointwise(FloatNear(1e-4), values);
  };
  EXPECT_THAT(Scaled(stamp, 2, Scaling::kL2), near({1 / 9.0, 0, 4 / 9.0, 8 / 9.0}));
  EXPECT_THAT(Scaled(stamp, 2, Scaling::kOver255), near({1 / 255.0, 0, 4 / 255.0, 8 / 255.0}));
  EXPECT_THAT(Scaled(stamp, 2, Scaling::kMinMax), near({0, 3 / 7.0, 3 / 7.0, 1}));
  EXPECT_THAT(Scaled(stamp, 2, Scaling::kStandard), near({-1.30655, -0.1005, -0.1005, 1.50756}));
}

TEST(Scaling, AnEvenSizeHasItsSourceAtItsOwnMiddle) {
  Image stamp = NoisySky(21, 21);
  stamp(10, 10) = 999;
  EXPECT_EQ(Scaled(stamp, 8, Scaling::kNone)[4 * 8 + 4], 999);
}

TEST(Scaling, BraaiPadsAtTheHighEndWhereverTheSourceLies) {
  const Image stamp = Of(3, {1, kMissing, 4, 8, 0, 0});
  const std::vector<float> expected = {1 / 9.0, 0, 4 / 9.0, 8 / 9.0, 0, 0, 1e-9, 1e-9, 1e-9};
  EXPECT_EQ(Scaled(stamp, 3, Scaling::kBraai), expected);
  EXPECT_EQ(Scaled(stamp, 3, Scaling::kBraai, Position{1, 1}), expected);
  EXPECT_THAT(Must(ViewOf(stamp, 3, Scaling::kBraai)).flags, ElementsAre("edge"));
  EXPECT_THAT(ErrorOf(ViewOf(stamp, 3, Scaling::kBraai, Position{2, 1})),
              HasSubstr("centre is a missing"));
  EXPECT_THAT(ErrorOf(ViewOf(Image(3, 2, 7), 3, Scaling::kBraai)), HasSubstr("constant"));
  EXPECT_THAT(ErrorOf(ViewOf(Image(3, 2, kMissing), 3, Scaling::kBraai)),
              HasSubstr("only missing"));
}

TEST(Scaling, BraaiCutsALargerStampAsASurveyWould) {
  const Image stamp = NoisySky(20, 20);
  EXPECT_EQ(Scaled(stamp, 5, Scaling::kBraai), Scaled(stamp, 5, Scaling::kL2));
  const Image cut = Must(ViewOf(stamp, 5, Scaling::kBraai, Position{10, 1})).planes[0];
  EXPECT_EQ(SizeText(cut), "5×3");
  EXPECT_EQ(cut(2, 0), stamp(9, 0));
  EXPECT_THAT(ErrorOf(ViewOf(NoisySky(20, 4), 5, Scaling::kBraai)), HasSubstr("position"));
}

TEST(Scaling, TheLargestFloatIsAFillThatOnlyBraaiOverflowsOn) {
  Image filled = NoisySky(9, 9);
  Image missing = filled;
  filled(1, 2) = -std::numeric_limits<float>::max();
  missing(1, 2) = kMissing;
  EXPECT_EQ(Scaled(filled, 9, Scaling::kAsinh), Scaled(missing, 9, Scaling::kAsinh));
  EXPECT_THAT(Scaled(filled, 9, Scaling::kBraai), testing::Each(0));
}

}  // namespace
}  // namespace rbserve
