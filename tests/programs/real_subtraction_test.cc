// Alignment and subtraction on real frames.

#include "common/base/parallel.h"
#include "common/base/statistics.h"
#include "common/formats/sky_position.h"
#include "common/frames/subtractor.h"
#include "tests/support/programs.h"
#include "tests/support/star_field.h"

namespace rbserve {
namespace {

class RealSubtraction : public ProgramTest {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_SAMPLES();
    fs::create_directory_symlink(Sample(""), Path("data"));
  }
};

// Our rms over theirs, in 11×11 boxes on the stars, on the pixels that both cover.
double ResidualRatio(const SubtractedFrame& frame, const Image& theirs) {
  double our_squares = 0;
  double their_squares = 0;
  for (const Source& star : frame.science.found.sources) {
    const Image a = Crop(frame.difference.frame.image, star.position, 11);
    const Image b = Crop(theirs, star.position, 11);
    for (size_t i = 0; i < a.pixels().size(); ++i) {
      if (std::isnan(a.pixels()[i] + b.pixels()[i])) continue;
      our_squares += std::pow(a.pixels()[i], 2);
      their_squares += std::pow(b.pixels()[i], 2);
    }
  }
  return std::sqrt(our_squares / their_squares);
}

TEST_F(RealSubtraction, EverySaaoFrameLeavesSmallerResidualsThanItsPublishedDifference) {
  const std::vector<fs::path> frames(fs::directory_iterator(Sample("saao/science")), {});
  ASSERT_EQ(frames.size(), 62);
  Subtractor subtractor({}, 2, std::vector<FrameFiles>(frames.size()));
  std::vector<float> ratios(frames.size());
  std::vector<float> coverage(frames.size());
  ParallelFor(frames.size(), 2, [&](size_t i) {
    const SubtractedFrame frame =
        Must(subtractor.Subtract({frames[i], Sample("saao/reference.fits.fz")}));
    const Image theirs =
        Must(ReadFrame(Sample("saao/difference") / frames[i].filename(), Plane::kDifference)).image;
    ratios[i] = ResidualRatio(frame, theirs);
    coverage[i] =
        1.0 * PresentPixels(frame.difference.frame.image).size() / PresentPixels(theirs).size();
  });
  std::cout << "residual ratio: median " << Median(ratios) << ", from " << std::ranges::min(ratios)
            << " to " << std::ranges::max(ratios) << "; coverage: median " << Median(coverage)
            << '\n';
  EXPECT_LE(std::ranges::max(ratios), 1);
  EXPECT_GT(std::ranges::min(coverage), 0.95);
}

// The sources go in before the alignment and the kernel's fit, as real ones would.
TEST_F(RealSubtraction, InjectedFluxComesBack) {
  std::vector<float> shares;
  for (const auto& [science, reference] : {std::pair{"science/0001", "reference"},
                                           {"science/0022", "reference"},
                                           {"science/0049", "reference"},
                                           {"reference", "science/0031"}}) {
    const auto name = [](const char* stem) {
      return Sample(std::string("saao/") + stem + ".fits.fz");
    };
    DetectedFrame frame = Must(ReadAndDetect({name(science)}, Plane::kScience, {}));
    constexpr double kFlux = 300'000;
    const double fwhm = frame.found.fwhm;
    std::vector<Position> places;
    for (int row = 0; row < 4; ++row) {
      for (int column = 0; column < 4; ++column) {
        places.push_back({90.3 + 110.1 * column, 90.6 + 110.1 * row});
        AddSource(frame.frame.image, places.back(), kFlux, {.fwhm = fwhm, .beta = 6});
      }
    }
    Must(WriteFrame(frame.frame, Path("injected.fits"), true));
    const Image difference =
        Must(Subtractor({}, 2, {FrameFiles()}).Subtract({Path("injected.fits"), name(reference)}))
            .difference.frame.image;
    // True variables share some of the apertures.
    const Image before =
        Must(Subtractor({}, 2, {FrameFiles()}).Subtract({name(science), name(reference)}))
            .difference.frame.image;
    const double radius = std::max(3 * fwhm, 15.0);
    for (const Position at : places) {
      const double flux = ApertureFlux(difference, at, radius) - ApertureFlux(before, at, radius);
      if (!std::isnan(flux)) shares.push_back(flux / kFlux);
    }
  }
  std::cout << shares.size() << " sources' flux: median " << Median(shares) << ", from "
            << std::ranges::min(shares) << " to " << std::ranges::max(shares) << '\n';
  EXPECT_GT(shares.size(), 45);
  EXPECT_THAT(shares, testing::Each(testing::FloatNear(1, 0.05)));
}

TEST_F(RealSubtraction, ScanFindsTheDecamTransientWhereAstropyPutsIt) {
  StartServer("rb-server");
  const Row best =
      ParseCsv(
          Client("scan --science data/decam/science.fits --reference data/decam/reference.fits")
              .out)
          .at(0);
  const double dx = std::stod(best.at("x")) - 129.6;
  const double dy = std::stod(best.at("y")) - 128.6;
  EXPECT_LT(std::hypot(dx, dy), 1);
  // astropy's position for 129.6, 128.6, and its slopes there.
  const SkyPosition expected{318.1082044106 + 2.57152e-6 * dx + 1.797544e-4 * dy,
                             -66.0157025903 - 7.31797e-5 * dx + 1.07937e-6 * dy};
  EXPECT_LT(ArcsecondsBetween(expected, {std::stod(best.at("ra")), std::stod(best.at("dec"))}),
            0.01);
}

TEST_F(RealSubtraction, TheGalaxyPairSubtractsAndOtherFieldsAreRefused) {
  const std::string galaxy = Sample("eso085/aligned_eso085-030-004.fit");
  const SubtractedFrame frame =
      Must(Subtractor({}, 2, {FrameFiles()})
               .Subtract({galaxy, Sample("eso085/aligned_eso085-030-005.fit")}));
  EXPECT_LT(frame.difference.found.sources.size(), frame.science.found.sources.size() / 10);
  for (const char* other :
       {"saao/reference.fits.fz", "decam/reference.fits", "lco/template_2.fits.fz"}) {
    const Ran ran = Run("rb-trainer subtract --out d.fits --science '" + galaxy +
                        "' --reference data/" + other);
    EXPECT_EQ(ran.status, 2);
    EXPECT_THAT(ran.err, HasSubstr("the alignment failed"));
  }
  EXPECT_FALSE(fs::exists(Path("d.fits")));
}

}  // namespace
}  // namespace rbserve
