#include "common/sky/subtract.h"

#include "common/sky/convolve.h"
#include "common/sky/kernel_basis.h"
#include "common/sky/psf.h"
#include "common/sky/quality.h"
#include "common/sky/resample.h"
#include "tests/support/sky.h"
#include "tests/support/star_field.h"
#include "tests/support/status.h"

namespace rbserve {
namespace {

constexpr Position kNew{150.3, 250.6};

class Subtracting : public testing::Test {
 protected:
  absl::StatusOr<Subtraction> Fit() const {
    const Detections ours = DetectStars(science, saturation);
    const Detections theirs = DetectStars(reference, saturation);
    return Subtraction::Fit({science, ours}, {reference, theirs}, Must(Align(ours, theirs)));
  }
  Image Difference() const { return Must(Fit()).Difference(science); }

  void Observe(const Shot& now, Shot before) {
    before.seed = 2;
    before.exposures = 4;
    science = Photograph(stars, now);
    reference = Photograph(stars, before);
  }

  // The mean square around the stars, over what the science frame's photon noise alone would give.
  double Chi2(const Image& difference) const {
    double sum = 0;
    double count = 0;
    for (const Star& star : stars) {
      if (Distance(star.position, kNew) < 20) continue;
      const Image residual = Crop(difference, star.position, 7);
      const Image counts = Crop(science, star.position, 7);
      for (size_t i = 0; i < counts.pixels().size(); ++i) {
        if (std::isnan(residual.pixels()[i])) continue;
        sum += std::pow(residual.pixels()[i], 2) / counts.pixels()[i];
        ++count;
      }
    }
    return sum / count;
  }

  std::vector<Star> stars = RandomStars(200, 400);
  double saturation = HUGE_VAL;
  Image science;
  Image reference;
};

TEST_F(Subtracting, StarsCancelAndNewFluxStaysWhicheverFrameIsSharper) {
  for (const auto& [now, before] : {std::pair{4.5, 2.8}, {3.0, 3.0}, {2.8, 4.2}, {8.0, 3.0}}) {
    SCOPED_TRACE(now);
    Observe({.psf = Shot::Seeing(now), .transparency = 0.7},
            {.pose = {{200, 200}, {210, 190}, 37}, .psf = Shot::Seeing(before), .sky = 900});
    AddSource(science, kNew, 200'000, {.fwhm = now});
    const Subtraction subtraction = Must(Fit());
    EXPECT_EQ(subtraction.convolves_science(), now < before);
    EXPECT_NEAR(subtraction.flux_ratio(), 0.7, 0.025);
    const Image difference = subtraction.Difference(science);
    EXPECT_LT(Chi2(difference), 1.4);
    EXPECT_NEAR(ApertureFlux(difference, kNew, 4 * std::max(now, before)) / 200'000, 1, 0.025);
  }
}

TEST_F(Subtracting, TheKernelAndTheBackgroundVaryOverTheFrame) {
  Observe({.psf = [](Position at) { return Profile{3.2 + at.x / 300, 1 + at.y / 1200, 0.5}; }}, {});
  for (int y = 0; y < 400; ++y) {
    for (int x = 0; x < 400; ++x) reference(x, y) += 0.5 * x + 20 * std::sin(y / 150.0);
  }
  const Subtraction subtraction = Must(Fit());
  EXPECT_GE(subtraction.fit().kernel.order, 1);
  EXPECT_LT(Chi2(subtraction.Difference(science)), 1.3);
}

TEST_F(Subtracting, VariablesAndCosmicRaysDoNotBendTheKernel) {
  stars = RandomStars(14, 400, 3);
  Observe({.psf = Shot::Seeing(4)}, {});
  AddSource(reference, kNew, 400'000, {});
  AddSource(science, kNew, 500'000, {.fwhm = 4});
  const Position hit{stars[0].position.x + 8, stars[0].position.y + 5};
  AddTrack(science, hit, 2, 1, 3000);
  const Subtraction subtraction = Must(Fit());
  EXPECT_GE(subtraction.fit().stars_rejected, 1);
  const Image difference = subtraction.Difference(science);
  EXPECT_LT(Chi2(difference), 1.4);
  EXPECT_NEAR(ApertureFlux(difference, kNew, 14) / 100'000, 1, 0.1);
}

TEST_F(Subtracting, ATransientOnTheBrightestGalaxyIsNotFittedAway) {
  stars = RandomStars(40, 400);
  Observe({.psf = Shot::Seeing(3.6)}, {});
  // The same blur takes the reference's stars, and its galaxy, to the science frame's.
  AddSource(reference, kNew, 6e5, {.fwhm = 9});
  AddSource(science, kNew, 6e5, {.fwhm = 9.25});
  const double before = ApertureFlux(Difference(), kNew, 9);
  AddSource(science, kNew, 20'000, {.fwhm = 3.6});
  EXPECT_NEAR(ApertureFlux(Difference(), kNew, 9) - before, 19'800, 1000);
}

TEST_F(Subtracting, HotPixelsSpoilNoKernelAndOnlyTheScienceFramesStay) {
  Observe({.psf = Shot::Seeing(4)}, {.pose = {{}, {0.4, 0.3}}});
  for (const Star& hot : RandomStars(200, 399, 5))
    reference(hot.position.x, hot.position.y) += hot.flux;
  science(149, 250) += 5000;
  const Subtraction subtraction = Must(Fit());
  EXPECT_NEAR(subtraction.flux_ratio(), 1, 0.015);
  const Image difference = subtraction.Difference(science);
  EXPECT_LT(Chi2(difference), 1.4);
  EXPECT_NEAR(difference(149, 250), 5000, 100);
}

TEST_F(Subtracting, AVeryDeepBlurryReferenceDoesNoHarm) {
  science = Photograph(stars, {.psf = Shot::Seeing(2.8)});
  reference = Photograph(stars, {.psf = Shot::Seeing(3.8), .exposures = 1000, .seed = 2});
  const Subtraction subtraction = Must(Fit());
  EXPECT_NEAR(subtraction.flux_ratio(), 1, 0.03);
  EXPECT_LT(Chi2(subtraction.Difference(science)), 1.4);
}

TEST_F(Subtracting, AStarThatBrightensIntoSaturationKeepsItsCore) {
  Observe({}, {});
  AddSource(reference, kNew, 300'000, {});
  AddSource(science, kNew, 750'000, {});
  saturation = 40'000;
  for (float& pixel : science.pixels()) pixel = std::min<float>(pixel, saturation);
  EXPECT_GT(ApertureFlux(Difference(), kNew, 10), 350'000);
}

TEST_F(Subtracting, ConvolvingTheScienceFrameLeavesItsNoiseWhite) {
  Observe({.psf = Shot::Seeing(2.8)}, {.psf = Shot::Seeing(4.5)});
  const Detections found = Must(Detect(Difference(), {.threshold = kDifferenceThreshold}));
  EXPECT_NEAR(PixelNoise(found.signal), 1, 0.05);
}

TEST_F(Subtracting, SaturatedAndMissingPixelsAreMaskedAndSpreadNoResiduals) {
  for (const double before : {2.6, 4.5}) {
    stars = RandomStars(200, 400);
    stars.push_back({{300, 100}, 3e6});
    Observe({.psf = Shot::Seeing(3.5)}, {.pose = {{}, {-40, 0}}, .psf = Shot::Seeing(before)});
    AddSource(science, kNew, 3e6, {.fwhm = 3.5});
    saturation = 40'000;
    for (Image* image : {&science, &reference}) {
      for (float& pixel : image->pixels()) pixel = std::min<float>(pixel, saturation);
    }
    for (int y = 0; y < 400; ++y) reference(180, y) = kMissing;
    science(70, 70) = kMissing;

    const Image difference = Difference();
    for (const Position bad : {Position{300, 100}, {221, 50}, {71, 71}, {20, 200}}) {
      EXPECT_FALSE(difference.Covers(bad)) << bad.x;
    }
    EXPECT_GT(PresentPixels(difference).size(), 0.85 * 400 * 400);
    stars.pop_back();
    EXPECT_LT(Chi2(difference), 1.6);
    // A transient is not lost for being too bright.
    EXPECT_GT(ApertureFlux(difference, kNew, 10), 1e6);
  }
}

TEST_F(Subtracting, UnitsDoNotMatterEvenWithAStaleGain) {
  Observe({.psf = Shot::Seeing(4)}, {});
  const Image plain = Difference();
  for (float& pixel : reference.pixels()) pixel *= 1e-18F;
  const Image scaled = Difference();
  for (int i = 20; i < 380; ++i) EXPECT_NEAR(scaled(i, i), plain(i, i), 0.5);
}

TEST_F(Subtracting, FailuresAreNamed) {
  Observe({}, {});
  saturation = 420;
  EXPECT_THAT(ErrorOf(Fit()), HasSubstr("clear of saturated"));
  saturation = HUGE_VAL;
  const Detections found = DetectStars(science);
  EXPECT_TRUE(CheckResiduals(found, DetectStars(Difference()), found.sources).ok());
  Image dipoles = Photograph(stars, {.pose = {{}, {1.5, 0}}, .seed = 3});
  for (size_t i = 0; i < dipoles.pixels().size(); ++i) dipoles.pixels()[i] -= science.pixels()[i];
  EXPECT_THAT(ErrorOf(CheckResiduals(found, DetectStars(dipoles), found.sources)),
              HasSubstr("leave residuals"));
  reference = science;
  EXPECT_THAT(ErrorOf(Fit()), HasSubstr("one exposure"));
  for (float& pixel : science.pixels()) pixel = std::round(pixel / 50);
  EXPECT_THAT(ErrorOf(Fit()), HasSubstr("have one value"));
}

float PlainConvolution(const Image& image, const Image& kernel, int x, int y) {
  const int radius = kernel.width() / 2;
  double sum = 0;
  for (int v = -radius; v <= radius; ++v) {
    for (int u = -radius; u <= radius; ++u) {
      sum += kernel(u + radius, v + radius) * image(std::clamp(x + u, 0, image.width() - 1),
                                                    std::clamp(y + v, 0, image.height() - 1));
    }
  }
  return sum;
}

TEST(Convolve, AgreesWithThePlainSum) {
  const Image image = NoisySky(75, 40);
  const auto kernel_at = [](Position at) {
    return NoisySky(7, 7, 0.0, std::lround(at.x + 1000 * at.y));
  };
  const Image fast = Convolve(image, 3, kernel_at);
  for (int y = 0; y < 40; ++y) {
    for (int x = 0; x < 75; ++x) {
      const Position tile{x - x % kKernelTile + 16.5, y - y % kKernelTile + 16.5};
      ASSERT_NEAR(fast(x, y), PlainConvolution(image, kernel_at(tile), x, y), 0.01);
    }
  }
}

TEST(KernelBasis, IsOrthonormalAndAgreesWithThePlainSum) {
  const KernelBasis basis(3, 4, 9);
  EXPECT_TRUE((basis.kernels().transpose() * basis.kernels()).isIdentity(1e-3));
  const Image image = NoisySky(40, 40);
  const Eigen::MatrixXf fast = basis.Convolved(image, 5, 12, 6);
  for (int i = 0; i < basis.size(); ++i) {
    Image kernel(19, 19);
    std::ranges::copy(basis.kernels().col(i), kernel.pixels().begin());
    for (int pixel = 0; pixel < 36; ++pixel) {
      ASSERT_NEAR(fast(pixel, i), PlainConvolution(image, kernel, 5 + pixel % 6, 12 + pixel / 6),
                  0.02);
    }
  }
}

TEST(Interpolate, KeepsPixelsAndFollowsASmoothImage) {
  const auto truth = [](double x, double y) { return 3 * x - y + 10 * std::sin(x / 3 + y / 5); };
  Image image(30, 20);
  for (int y = 0; y < 20; ++y) {
    for (int x = 0; x < 30; ++x) image(x, y) = truth(x + 1, y + 1);
  }
  EXPECT_NEAR(Interpolate(image, {1, 20}), image(0, 19), 1e-4);
  for (const Star& star : RandomStars(100, 12)) {
    const Position at{star.position.x + 4, star.position.y + 4};
    EXPECT_NEAR(Interpolate(image, at), truth(at.x, at.y), 0.06);
  }
}

TEST(Psf, IsTheStarsOwnInEachPartOfACrowdedFrame) {
  const auto profile = [](Position at) { return Profile{at.x < 400 ? 3.2 : 3.6, 1.4, 0.6}; };
  const Psf psf = Must(Psf::Measure(DetectStars(Photograph(
      RandomStars(1500, 800), {.width = 800, .height = 800, .psf = profile, .transparency = 4}))));
  for (const Position at : {Position{100.4, 300.8}, {700.5, 500.1}}) {
    const Image drawn = psf.Draw(at);
    Image sky(800, 800);
    AddSource(sky, at, 1e6, profile(at));
    const Image truth = Normalised(Crop(sky, at, drawn.width()));
    EXPECT_NEAR(Sum(drawn), 1, 1e-5);
    EXPECT_THAT(drawn.pixels(),
                testing::Pointwise(testing::FloatNear(0.04 * std::ranges::max(truth.pixels())),
                                   truth.pixels()));
  }
  EXPECT_THAT(ErrorOf(Psf::Measure(DetectStars(NoisySky(99, 99)))), HasSubstr("needs 3"));
}

}  // namespace
}  // namespace rbserve
