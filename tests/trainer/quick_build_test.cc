#include "trainer/sets/quick_build.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tests/support/files.h"
#include "tests/support/sky.h"
#include "trainer/learn/train.h"
#include "trainer/simulate/survey.h"

namespace rbserve {
namespace {

TEST(StarCuts, EachRemovesItsOwn) {
  Detections found{.saturation = 10'000};
  for (int i = 0; i < 1001; ++i) {
    found.sources.push_back(
        {.flux = 100, .peak = 100, .fwhm = 3 + i / 1e3F, .area = 5, .stellarity = 1});
  }
  found.sources.insert(found.sources.end(), 7, {.flags = kCrowded});
  found.sources[100].stellarity = found.sources[101].stellarity = 0.4;
  found.sources[150].area = 4;
  found.sources[200].peak = 8100;
  found.sources[300].flux = found.sources[301].flux = found.sources[302].flux = 1.1e4;
  CutCounts counts;
  EXPECT_EQ(SelectStars(found.sources, {{}, found}, 5, 12, counts).size(), 991);
  EXPECT_THAT((std::array{counts.detected, counts.flagged, counts.fwhm_outliers,
                          counts.not_point_like, counts.too_small, counts.too_bright}),
              ElementsAre(1008, 7, 6, 2, 1, 1));
  counts = {};
  SelectStars(found.sources, {{.calibration = {.zero_point = 22}}, found}, 5, 12, counts);
  EXPECT_EQ(counts.too_bright, 3);
}

class QuickBuilding : public FileTest {
 protected:
  QuickBuilding() {
    const Survey survey({.size = 256});
    for (int i = 0; i < 6; ++i) {
      const Visit visit = Must(survey.Observe(i));
      options.list.science.push_back(Save(absl::StrCat("sciénce ", i), visit.science));
      if (i > 0) {
        options.list.difference.push_back(Save(absl::StrCat("difference", i), visit.difference));
      }
    }
    options.set.out = Path("set.fits");
    options.set.overwrite = true;
  }
  std::string Save(const std::string& name, const Frame& frame) {
    Must(WriteFrame(frame, Path(name), false));
    return Path(name);
  }
  std::string Build() {
    Must(QuickBuild(options));
    return Must(ReadFile(options.set.out));
  }

  QuickBuildOptions options;
};

TEST_F(QuickBuilding, WritesBalancedRawStampsAtTheirPositions) {
  const QuickBuildReport report = Must(QuickBuild(options));
  const auto set = Must(SetReader::Open(options.set.out));
  const SetIndex& index = set->index();
  EXPECT_THAT(index.planes, ElementsAre(Plane::kDifference));
  EXPECT_GT(report.per_class, 100);
  EXPECT_EQ(index.rows.size(), 2 * report.per_class);
  EXPECT_EQ(std::ranges::count(index.rows, true, &SetRow::real), report.per_class);
  for (size_t i = 0; i < index.rows.size(); i += 7) {
    const SetRow& row = index.rows[i];
    const std::string& frame = index.groups[row.group].name;
    EXPECT_EQ(row.real, frame.find("sciénce") != std::string::npos);
    EXPECT_EQ(row.origin, row.real ? "science" : "difference");
    EXPECT_TRUE(!row.real || (row.magnitude >= 12 && row.magnitude < 22));
    const Image expected = Crop(Must(ReadFrame(frame, Plane::kScience)).image, row.position, 29);
    const Candidate stored = Must(set->Read(i));
    EXPECT_THAT(stored[Plane::kDifference].pixels(),
                testing::Pointwise(testing::NanSensitiveFloatEq(), expected.pixels()));
  }
}

TEST_F(QuickBuilding, ASeedRepeatsItsResultOnAnyThreads) {
  const std::string first = Build();
  options.threads = 4;
  options.list.science.push_back(Path("./sciénce 0"));
  EXPECT_TRUE(Build() == first);
  const Dataset data = Must(Dataset::Open({options.set.out}));
  const auto train = [&](uint64_t seed, int threads) {
    return Must(Train(data, {.settings = {.recipe = "forest",
                                          .trees = 8,
                                          .seed = seed,
                                          .threads = threads}}))
        .draft.files;
  };
  EXPECT_TRUE(train(1, 1) == train(1, 4));
  EXPECT_FALSE(train(1, 1) == train(2, 1));
  options.seed = 2;
  EXPECT_FALSE(Build() == first);
}

TEST_F(QuickBuilding, BadFramesAreLeftOutAndChangeNothing) {
  const std::string clean = Build();
  options.list.science.push_back(Save("cloudy", {NoisySky(256, 256, 9000)}));
  options.list.science.push_back(
      Write("cut", Must(ReadFile(options.list.science[0])).substr(0, 9000)));
  options.list.difference.push_back(Path("absent"));
  options.list.difference.push_back(options.list.science[0]);
  EXPECT_EQ(Must(QuickBuild(options)).frames_left_out, 4);
  EXPECT_TRUE(Must(ReadFile(options.set.out)) == clean);
}

TEST_F(QuickBuilding, AFailureLeavesTheOutputAsItWas) {
  const std::string before = Build();
  options.list.difference = {Path("absent")};
  EXPECT_THAT(ErrorOf(QuickBuild(options)), HasSubstr("0 usable differences"));
  EXPECT_TRUE(Must(ReadFile(options.set.out)) == before);
  options.set.out = options.list.science[0];
  options.list.science[0] += "[0]";
  EXPECT_THAT(ErrorOf(QuickBuild(options)), HasSubstr("both an input and an output"));
}

TEST_F(QuickBuilding, MaskedPixelsGiveNoRows) {
  Image mask(256, 256);
  for (int y = 0; y < 256; ++y) std::fill_n(&mask(0, y), 100, 1);
  options.list.mask = Save("mask", {mask});
  Build();
  const auto set = Must(SetReader::Open(options.set.out));
  for (const SetRow& row : set->index().rows) EXPECT_GT(row.position.x, 100.5);
}

TEST_F(QuickBuilding, OverlappingSetsCountEachDetectionOnce) {
  const std::string first = Write("first.fits", Build());
  const SetIndex alone = Must(Dataset::Open({first})).index();
  for (std::string& name : options.list.science)
    name = Path("./") + fs::path(name).filename().string();
  Build();
  const Dataset both = Must(Dataset::Open({first, options.set.out}));
  EXPECT_EQ(both.index().rows.size(), alone.rows.size());
  EXPECT_EQ(both.index().groups.size(), alone.groups.size());
}

TEST_F(QuickBuilding, BadSetsAreRefusedWithTheCause) {
  const std::string set = Build();
  const auto error = [&](const std::string& bytes) {
    return ErrorOf(Dataset::Open({options.set.out, Write("other.fits", bytes)}));
  };
  EXPECT_EQ(error(set), "(no error)");
  EXPECT_THAT(error(set.substr(0, set.size() / 2)), HasSubstr("cut off"));
  EXPECT_THAT(error(set.substr(0, set.size() - 2880)), HasSubstr("cut off"));
  EXPECT_THAT(error(Must(ReadFile(options.list.science[0]))), HasSubstr("not a training set"));
  EXPECT_THAT(error(absl::StrReplaceAll(set, {{"1 / rbserve", "2 / rbserve"}})),
              HasSubstr("upgrade"));
  EXPECT_THAT(error(absl::StrReplaceAll(set, {{"'difference' ", "'science   ' "}})),
              HasSubstr("do not mix"));
}

}  // namespace
}  // namespace rbserve
