// The sets that come of subtracting: inject and known-objects.

#include <format>

#include "common/base/statistics.h"
#include "tests/support/files.h"
#include "tests/support/star_field.h"
#include "trainer/learn/train.h"
#include "trainer/sets/inject.h"
#include "trainer/sets/known_objects.h"

namespace rbserve {
namespace {

class FrameSets : public FileTest {
 protected:
  FrameSets() {
    common.list.reference =
        Save("reference.fits", Photograph(stars, {.exposures = 9, .seed = 50}), wcs);
    common.set = {Path("set.fits"), true};
  }
  std::string Save(const std::string& name, Image image, const std::string& header = "") {
    Must(WriteFrame({std::move(image), {1, 40'000, 27}, {}, {HeaderCards(header)}}, Path(name),
                    true));
    return Path(name);
  }
  SetIndex Index() { return Must(SetReader::Open(common.set.out))->index(); }

  static std::string Card(const char* key, const char* value) {
    return std::format("{:8}= {:70}", key, value);
  }
  // Half an arcsecond a pixel, across RA 0. The science frames have no WCS.
  const std::string wcs = Card("CTYPE1", "'RA---TAN'") + Card("CTYPE2", "'DEC--TAN'") +
                          Card("CRVAL1", "0") + Card("CRVAL2", "0") + Card("CRPIX1", "200") +
                          Card("CRPIX2", "200") + Card("CDELT1", "-0.000138888889") +
                          Card("CDELT2", "0.000138888889");
  std::vector<Star> stars = RandomStars(120, 400);
  FrameSetOptions common;
};

class Injecting : public FrameSets {
 protected:
  Injecting() {
    for (const uint64_t seed : {1, 2}) {
      Image image = Photograph(
          stars, {.pose = {{}, {5.0 * seed, 3}}, .psf = Shot::Seeing(3.6), .seed = seed});
      for (const Star& ray : RandomStars(12, 390, seed + 10))
        AddTrack(image, ray.position, 5, 1, 900);
      common.list.science.push_back(Save(std::format("{}.fits", seed), image));
    }
    options = {common};
  }

  InjectOptions options;
};

TEST_F(Injecting, RealRowsHoldTheInjectedLightInTheRightPlanes) {
  options.sources.magnitudes = {15, 17};
  const InjectReport report = Must(BuildInjectionSet(options));
  EXPECT_EQ(report.all.injected, 400);
  EXPECT_GT(report.all.recovered, 380);
  EXPECT_GT(report.by_host.at(Host::kStar).recovered, 50);
  EXPECT_EQ(report.by_magnitude.size(), 2);

  const auto set = Must(SetReader::Open(options.set.out));
  EXPECT_EQ(set->index().planes.size(), 3);
  std::vector<float> shares;
  std::vector<float> phases;
  for (size_t i = 0; i < set->index().rows.size(); ++i) {
    const SetRow& row = set->index().rows[i];
    const Candidate stamps = Must(set->Read(i));
    const auto flux = [&](Plane plane) { return ApertureFlux(stamps[plane], {15, 15}, 11); };
    if (!row.real || std::isnan(flux(Plane::kDifference))) continue;
    const double injected = std::pow(10, 0.4 * (27 - row.magnitude));
    shares.push_back(flux(Plane::kDifference) / injected);
    EXPECT_NEAR(shares.back(), 1, 0.3);
    EXPECT_NEAR((flux(Plane::kScience) - flux(Plane::kReference)) / injected, 1, 0.5);
    phases.push_back(row.position.x - std::floor(row.position.x));
  }
  EXPECT_NEAR(Median(shares), 1, 0.02);
  EXPECT_NEAR(Quantile(phases, 0.75) - Quantile(phases, 0.25), 0.5, 0.1);
  EXPECT_NEAR(std::ranges::count(set->index().rows, "difference", &SetRow::origin), 24, 4);
}

TEST_F(Injecting, SourcesCarryTheirOwnPhotonNoise) {
  const SubtractedFrame frame =
      Must(Subtractor({}, 2, {FrameFiles()})
               .Subtract({options.list.science[0], options.list.reference}));
  Random random = MakeRandom(1);
  const InjectedFrame injected = Must(
      Must(Injector::Make(frame, {.snr = {300, 300}, .hosted = 0}, 29)).Inject(40, {}, random));
  const Psf psf = Must(Psf::Measure(frame.science.found));
  std::vector<float> pulls;
  for (const Injection& one : injected.injections) {
    const Image profile = psf.Draw(one.position);
    const Image after = Crop(injected.science, one.position, profile.width());
    const Image before = Crop(frame.science.frame.image, one.position, profile.width());
    for (size_t i = 0; i < profile.pixels().size(); ++i) {
      const double light = one.flux * profile.pixels()[i];
      if (light < 100 || std::isnan(after.pixels()[i])) continue;
      pulls.push_back((after.pixels()[i] - before.pixels()[i] - light) / std::sqrt(light));
    }
  }
  EXPECT_NEAR(RobustSigma(pulls, 0), 1, 0.1);
}

TEST_F(Injecting, ReflectionDoublesTheRealRowsAndASeedRepeats) {
  options.per_frame = 30;
  const Tally plain = Must(BuildInjectionSet(options)).written;
  const std::string first = Must(ReadFile(options.set.out));
  options.threads = 3;
  Must(BuildInjectionSet(options));
  EXPECT_TRUE(Must(ReadFile(options.set.out)) == first);

  options.reflect = true;
  EXPECT_EQ(Must(BuildInjectionSet(options)).written.real, 2 * plain.real);
  const Dataset data = Must(Dataset::Open({options.set.out}));
  EXPECT_EQ(data.index().rows.size(), 2 * plain.real + plain.bogus);
  EXPECT_EQ(Must(data.Read(0))[Plane::kScience](12, 15),
            Must(data.Read(1))[Plane::kScience](15, 12));
}

TEST_F(Injecting, TrueTransientsAreNotCalledBogusWhicheverFrameIsSharper) {
  const std::vector<Star> fresh = {
      {{100.3, 60.6}, 3000}, {{310.2, 330.7}, 20'000}, {{60.5, 330.2}, 200'000}};
  stars.insert(stars.end(), fresh.begin(), fresh.end());
  options.per_frame = 10;
  for (const double fwhm : {2.3, 4.0}) {
    Image image = Photograph(stars, {.psf = Shot::Seeing(fwhm)});
    AddTrack(image, {200, 30}, 5, 1, 900);
    options.list.science = {Save("new.fits", image)};
    options.keep_point_sources = false;
    const InjectReport report = Must(BuildInjectionSet(options));
    EXPECT_EQ(report.point_sources, 3) << fwhm;
    EXPECT_GE(report.written.bogus, 1);
    options.keep_point_sources = true;
    EXPECT_EQ(Must(BuildInjectionSet(options)).written.bogus, report.written.bogus + 3);
  }
}

TEST_F(Injecting, WhatIsTooFaintIsNotRecovered) {
  options.sources.snr = {0.5, 1};
  EXPECT_THAT(ErrorOf(BuildInjectionSet(options)), HasSubstr("none of the 400 injections"));
  EXPECT_FALSE(fs::exists(options.set.out));
}

// In the reference's pixels, where no star is.
constexpr Position kMover{100.3, 60.6};
constexpr Position kFaintMover{310.2, 330.7};
constexpr Position kPoorOrbit{60.5, 330.2};
constexpr Position kAbsent{200, 390};
constexpr Position kRayOnObject{330.4, 150.2};
constexpr Position kRay{150.1, 200.9};
constexpr Position kVariable{250.7, 250.1};
constexpr std::array<Position, 2> kGhosts = {{{50.2, 150.4}, {220.8, 90.3}}};

class KnownObjects : public FrameSets {
 protected:
  KnownObjects() {
    const auto crowds = [](const Star& star) {
      return std::ranges::any_of(std::array{kMover, kFaintMover, kPoorOrbit, kAbsent, kRayOnObject,
                                            kRay, kVariable, kGhosts[0], kGhosts[1]},
                                 [&](Position at) { return Distance(at, star.position) < 20; });
    };
    std::erase_if(stars, crowds);
    stars.push_back({kVariable, 20'000});
    Save("reference.fits", Photograph(stars, {.exposures = 9, .seed = 50}), wcs);
    stars.back().flux *= 2;
    stars.insert(stars.end(), {{kPoorOrbit, 9000}, {kGhosts[0], 9000}, {kGhosts[1], 9000}});

    Image stack(400, 400);
    for (const uint64_t seed : {1, 2, 3}) {
      std::vector<Star> now = stars;
      now.push_back({{kMover.x + 0.7 * (seed - 2.0), kMover.y}, 9000});
      now.push_back({kFaintMover, 900});
      Image exposure = Photograph(now, {.pose = pose, .psf = Shot::Seeing(3.4), .seed = seed});
      if (seed == 2) {
        for (const Position at : {kRay, kRayOnObject})
          AddSource(exposure, pose(at), 9000, {.fwhm = 1.5});
      }
      for (size_t i = 0; i < stack.pixels().size(); ++i)
        stack.pixels()[i] += exposure.pixels()[i] / 3;
      common.list.exposures.push_back(Save(std::format("exposure{}.fits", seed), exposure));
    }
    common.list.science = {Save("stack.fits", stack)};
    options = {common};
  }

  // A table with a row for each known object.
  std::string Objects(const std::string& header, const std::function<std::string(Position)>& row) {
    std::string table = header + "\n";
    for (const Position at :
         {kMover, kFaintMover, kAbsent, kRayOnObject, Position{kPoorOrbit.x + 3, kPoorOrbit.y}}) {
      table += row({at.x + 0.5, at.y - 0.5}) + "\n";
    }
    return Write("objects.csv", table);
  }
  static std::string RaDec(Position at) {
    return std::format("{:.8f},{:.8f}", std::fmod(360 + (200 - at.x) / 7200, 360),
                       (at.y - 200) / 7200);
  }
  void ExpectRows(const std::vector<Position>& real, const std::vector<Position>& bogus) {
    const SetIndex index = Index();
    ASSERT_EQ(index.rows.size(), real.size() + bogus.size());
    for (const SetRow& row : index.rows) {
      EXPECT_TRUE(
          std::ranges::any_of(row.real ? real : bogus,
                              [&](Position at) { return Distance(pose(at), row.position) < 1; }))
          << row.real << " " << row.position.x << " " << row.position.y;
    }
  }

  const Pose pose{{200, 200}, {204, 197}, 180};
  KnownObjectsOptions options;
};

TEST_F(KnownObjects, KeepsExactlyTheRightRows) {
  options.objects = Objects("frame,ra,dec", [](Position at) { return "stack," + RaDec(at); });
  options.variables = Write("variables.csv", "RA,Dec\n" + RaDec({kVariable.x + 8, kVariable.y}));
  for (options.seed = 1; options.seed <= 3; ++options.seed) {
    const KnownObjectsReport report = Must(BuildKnownObjectsSet(options));
    ExpectRows({kMover, kFaintMover}, {kGhosts[0], kGhosts[1]});
    EXPECT_THAT((std::array{report.listed, report.matched, report.matched_in_one_exposure,
                            report.others - report.others_in_one_exposure, report.near_variable,
                            report.near_object}),
                ElementsAre(5, 3, 1, 4, 1, 1));
  }
}

TEST_F(KnownObjects, PixelsServeAsWellAndEachCutNeedsItsTable) {
  options.objects = Objects("Frame;X;Y;Mag", [&](Position at) {
    return std::format("stack.fits;{};{};19", pose(at).x, pose(at).y);
  });
  options.variables = Write("variables.csv", std::format("x,y\n{},{}\n", kVariable.x, kVariable.y));
  options.list.exposures.clear();
  Must(BuildKnownObjectsSet(options));
  ExpectRows({kMover, kFaintMover, kRayOnObject}, {kGhosts[0], kGhosts[1], kRay});
  EXPECT_EQ(Index().rows[0].magnitude, 19);

  options.variables.clear();
  options.pixel_scale = 0.2;
  EXPECT_EQ(Must(BuildKnownObjectsSet(options)).written.real, 4);
  ExpectRows({kMover, kFaintMover, kRayOnObject, kPoorOrbit},
             {kGhosts[0], kGhosts[1], kRay, kVariable});
}

TEST_F(KnownObjects, MistakesInTheTableAreNamed) {
  options.list.exposures.clear();
  const auto error = [&](const std::string& table) {
    options.objects = Write("objects.csv", table);
    return ErrorOf(BuildKnownObjectsSet(options));
  };
  // At kFaintMover.
  EXPECT_EQ(error("ra,dec\n23:59:56.327,+00:01:05.35\n"), "(no error)");
  EXPECT_THAT(error("frame,RA (h),dec\nstack,1,2\n"),
              HasSubstr("RA (h), dec, but it needs ra and dec"));
  EXPECT_THAT(error("frame,ra,dec\nstack,1,92\n"), HasSubstr("line 2: dec is 92"));
  EXPECT_THAT(error("frame,ra,dec\nother,1,2\n"), HasSubstr("no row is of a frame"));
  EXPECT_THAT(error("frame,ra,dec\nstack,1,2\n"), HasSubstr("none of the 1 known objects"));
  Save("reference.fits", Photograph(stars, {.seed = 50}));
  EXPECT_THAT(error("frame,ra,dec\nstack,1,2\n"), HasSubstr("need a WCS"));
  options.list.science.push_back(Path("night/stack.fits.fz"));
  EXPECT_THAT(error("frame,x,y\nstack,1,2\n"), HasSubstr("give more of its path"));
  EXPECT_THAT(error("x,y\n1,2\n"), HasSubstr("needs a frame column"));
}

}  // namespace
}  // namespace rbserve
