#include "common/image/missing.h"

#include <algorithm>

#include "tests/support/sky.h"
#include "tests/support/status.h"

namespace rbserve {
namespace {

int CountMissing(Image image) {
  MarkMissing(image);
  return std::ranges::count_if(image.pixels(), [](float pixel) { return std::isnan(pixel); });
}

TEST(Missing, FillValues) {
  Image image = NoisySky(30, 30);
  image(3, 3) = HUGE_VALF;
  image(4, 3) = -HUGE_VALF;
  image(5, 3) = 1e-30F;
  image(6, 3) = -31415;
  image(7, 3) = 2e-30F;
  image(8, 3) = 0;
  EXPECT_EQ(CountMissing(image), 4);
}

TEST(Missing, ZeroStripsAndWedgesAlongEdges) {
  Image image = NoisySky(100, 80, 500);
  int zeros = 0;
  for (int y = 0; y < 80; ++y) {
    for (int x = 0; x < 100; ++x) {
      if (x >= 98 || y < (60 - x) / 10) {
        image(x, y) = 0;
        ++zeros;
      }
    }
  }
  image(50, 50) = 0;
  EXPECT_EQ(CountMissing(image), zeros);
}

TEST(Missing, ZerosThatAreDataStay) {
  Image rounded = NoisySky(200, 200);
  for (float& pixel : rounded.pixels()) pixel = std::round(pixel / 10);
  EXPECT_EQ(CountMissing(rounded), 0);

  Image photons = NoisySky(200, 200);
  for (float& pixel : photons.pixels()) pixel = pixel > 16 ? 1 : 0;
  EXPECT_EQ(CountMissing(photons), 0);

  Image hot_pixel(21, 21);
  hot_pixel(10, 10) = 5;
  EXPECT_EQ(CountMissing(hot_pixel), 0);
}

TEST(FlatEdges, AFillGoesButWholeCountsStay) {
  Image frame = NoisySky(300, 300, 1000);
  for (float& pixel : frame.pixels()) pixel = std::round(pixel / 5);
  MarkFlatEdges(frame);
  EXPECT_EQ(PresentPixels(frame).size(), 300 * 300);
  for (int y = 0; y < 300; ++y) std::fill_n(&frame(0, y), 20, 200.5);
  MarkFlatEdges(frame);
  EXPECT_EQ(PresentPixels(frame).size(), 280 * 300);
}

}  // namespace
}  // namespace rbserve
