// Each fast path of the image code against a plain one.

#include <numeric>
#include <opencv2/imgproc.hpp>

#include "common/base/random.h"
#include "common/image/asinh.h"
#include "common/sky/convolve.h"
#include "common/sky/islands.h"
#include "common/sky/photometry.h"
#include "common/sky/resample.h"
#include "hwy/targets.h"
#include "tests/support/sky.h"
#include "tests/support/status.h"

namespace rbserve {
namespace {

template <typename Check>
void OnEveryTarget(Check check) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(FastPaths, Asinh) {
  OnEveryTarget([] {
    Random random = MakeRandom(1);
    for (const double sigma : {1e-42, 1e-3, 7.0, 1e30}) {
      std::vector<float> pixels = {kMissing, 0, 3e38F, -3e38F};
      for (int i = 0; i < 99; ++i)
        pixels.push_back(Normal(random, sigma * LogUniform(random, 0.01, 1e5)));
      std::vector<float> scaled = pixels;
      AsinhInPlace(absl::MakeSpan(scaled), sigma / 2, sigma);
      for (size_t i = 0; i < pixels.size(); ++i) {
        const double excess = std::isnan(pixels[i]) ? 0 : pixels[i] / sigma - 0.5;
        ASSERT_NEAR(scaled[i], std::asinh(std::clamp(excess, -1e9, 1e9)), 5e-6) << pixels[i];
      }
    }
  });
}

TEST(FastPaths, Convolve) {
  const Image image = NoisySky(45, 37);
  const Image kernel = NoisySky(5, 5, 0, 2);
  OnEveryTarget([&] {
    const Image fast = Convolve(image, 2, [&](Position) { return Image(kernel); });
    for (int i = 0; i < 45 * 37; ++i) {
      const Image patch = Patch(image, i % 45 - 2, i / 45 - 2, 5);
      ASSERT_NEAR(fast.pixels()[i],
                  std::inner_product(patch.Row(0), patch.Row(0) + 25, kernel.Row(0), 0.0), 1e-3);
    }
  });
}

TEST(FastPaths, IslandsAreOpenCvsComponents) {
  for (int seed = 0; seed < 20; ++seed) {
    Random random = MakeRandom(seed);
    Image image = NoisySky(1 + Pick(random, 90), 1 + Pick(random, 90), 0, seed);
    for (float& pixel : image.pixels()) pixel = Chance(random, 0.03) ? kMissing : std::round(pixel);
    const cv::Mat1f raw = cv::Mat(image.pixels(), true).reshape(1, image.height());
    cv::Mat1f smooth = raw.clone();
    cv::patchNaNs(smooth, 0);
    const cv::Matx13f kernel(0.25F, 0.5F, 0.25F);
    cv::sepFilter2D(smooth, smooth, CV_32F, kernel, kernel, {-1, -1}, 0, cv::BORDER_CONSTANT);
    const float threshold = Uniform(random, 0.1, 5);
    cv::Mat1i labels;
    using Island = std::vector<std::tuple<int, int, float>>;
    std::vector<Island> expected(
        cv::connectedComponents((smooth > threshold) & (raw < 1e9), labels));
    for (int y = 0; y < image.height(); ++y) {
      for (int x = 0; x < image.width(); ++x) {
        if (labels(y, x) > 0) expected[labels(y, x)].emplace_back(y, x, smooth(y, x));
      }
    }
    std::erase_if(expected, [](const Island& island) { return island.size() < 3; });
    std::ranges::sort(expected);
    std::vector<Island> found;
    for (const std::vector<Pixel>& island : FindIslands(image, threshold, 3)) {
      found.emplace_back();
      for (const Pixel& pixel : island) found.back().emplace_back(pixel.y, pixel.x, pixel.value);
    }
    EXPECT_TRUE(found == expected) << seed;
  }
}

TEST(FastPaths, ResampleEqualsOnePixelAtATime) {
  Random random = MakeRandom(1);
  std::vector<StarPair> pairs(60);
  for (auto& [from, to, weight] : pairs) {
    from = {Uniform(random, 1, 70), Uniform(random, 1, 60)};
    to = {0.9 * from.x + 0.2 * from.y - 3, from.y - 0.2 * from.x + 5 + 1e-5 * from.x * from.x};
  }
  const Transform transform = Transform::Fit(pairs);
  MaskedImage source{NoisySky(66, 55), Image(66, 55)};
  for (const int at : {0, 15, 16, 32, 47, 54}) source.badness(at, at) = kClipped;
  const MaskedImage fast = Resample(source, transform, 70, 60, 2, 3);
  for (int y = 0; y < 64; ++y) {
    for (int x = 0; x < 74; ++x) {
      const Position at = transform({x - 1.0, y - 1.0});
      // The weights come in steps of a thousandth of a pixel, and the noise is 10.
      ASSERT_NEAR(fast.pixels(x, y), Interpolate(source.pixels, at), 0.1);
      if (at.x < 1 || at.y < 1 || at.x > 66 || at.y > 55) continue;
      double badness = 0;
      for (const int bad : {1, 16, 17, 33, 48, 55}) {
        badness += kClipped * std::max(1 - std::abs(at.x - bad), 0.0) *
                   std::max(1 - std::abs(at.y - bad), 0.0);
      }
      ASSERT_NEAR(fast.badness(x, y), badness, 0.01);
    }
  }
}

TEST(FastPaths, AnApertureHoldsThePixelsOfItsEllipse) {
  Random random = MakeRandom(1);
  for (int trial = 0; trial < 50; ++trial) {
    // With no light the Kron radius is 0, so the aperture is the smallest: 3.5 sigma.
    Image lit(40, 30, -1);
    Ellipse e{Uniform(random, 0, 39), Uniform(random, 0, 29), Uniform(random, 1, 9),
              Uniform(random, 1, 9)};
    e.xy = Uniform(random, -0.9, 0.9) * std::sqrt(e.xx * e.yy);
    int area = 0;
    for (int i = 0; i < 40 * 30; ++i)
      area += e.Distance2(i % 40, std::floor(i / 40.0)) <= 3.5 * 3.5;
    const Pixel centre{static_cast<int>(std::lround(e.x)), static_cast<int>(std::lround(e.y)), 1};
    lit(centre.x, centre.y) = 1;
    EXPECT_EQ(MeasureSources(lit, {{{centre}, e}}, 0)[0].flux, 2 - area);
  }
}

}  // namespace
}  // namespace rbserve
