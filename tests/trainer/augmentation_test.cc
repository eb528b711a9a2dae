#include "trainer/learn/augmentation.h"

#include <set>

#include "tests/support/files.h"
#include "tests/support/sky.h"
#include "tests/support/stamp_sets.h"
#include "trainer/learn/network/feed.h"
#include "trainer/learn/network/standard_augmentation.h"
#include "trainer/learn/network/synthetic_features.h"

namespace rbserve {
namespace {

TEST(Augmentation, ThePapersChangeEveryPlaneAlike) {
  Image lopsided = NoisySky(29, 29);
  lopsided(20, 12) = 999;
  Random random = MakeRandom(1);
  const auto changed = [&](Augmentation augmentation) {
    std::array planes = {lopsided, Image(), lopsided};
    Perturb(augmentation, absl::MakeSpan(planes), random);
    EXPECT_TRUE(planes[1].empty());
    EXPECT_EQ(PresentPixels(planes[0]) == PresentPixels(planes[2]),
              augmentation != Augmentation::kNoise);
    return planes[0];
  };
  EXPECT_EQ(changed(Augmentation::kNone).pixels(), lopsided.pixels());
  EXPECT_EQ(changed(Augmentation::kHflip)(8, 12), 999);
  EXPECT_EQ(changed(Augmentation::kVflip)(20, 16), 999);
  EXPECT_NEAR(SkyOf(changed(Augmentation::kNoise)).sigma, 10 * std::sqrt(2), 1.5);
  std::set<int> places;
  for (int i = 0; i < 30; ++i) {
    const Image turned = changed(Augmentation::kRotation);
    EXPECT_EQ(turned(14, 14), lopsided(14, 14));
    const int at = std::ranges::find(turned.pixels(), 999) - turned.pixels().begin();
    if (at == 29 * 29) continue;
    EXPECT_NEAR(std::hypot(at % 29 - 14, at / 29 - 14), std::hypot(6, 2), 0.75);
    places.insert(at);
  }
  EXPECT_GT(places.size(), 12);
}

TrainingStamp RealStar() {
  Image star(29, 29);
  AddSource(star, {15, 15}, 400, {});
  return {{star, Image(29, 29), star}, true};
}

TEST(SyntheticFeatures, KeepTheDifferenceEqualToScienceLessReference) {
  Random random = MakeRandom(1);
  for (int i = 0; i < 40; ++i) {
    TrainingStamp stamp = RealStar();
    if (i % 4 == 0) Misregister(stamp, random);
    if (i % 4 == 1) Trail(stamp, random);
    if (i % 4 == 2) Rescale(stamp, random);
    if (i % 4 == 3) AddGalaxy(stamp, random);
    EXPECT_EQ(stamp.real, i % 4 >= 2);
    EXPECT_NE(stamp.planes[0].pixels(), stamp.planes[1].pixels());
    EXPECT_FALSE(stamp.planes[0].pixels() == RealStar().planes[0].pixels() &&
                 Sum(stamp.planes[1]) == 0);
    AddNeighbour(stamp, RealStar(), random);
    for (size_t at = 0; at < stamp.planes[0].pixels().size(); ++at) {
      ASSERT_NEAR(stamp.planes[0].pixels()[at] - stamp.planes[1].pixels()[at],
                  stamp.planes[2].pixels()[at], 1e-3);
    }
  }
}

TEST(StandardAugmentation, CutsEdgesAndFadesSourcesButKeepsTheCentre) {
  Random random = MakeRandom(1);
  int cut = 0;
  int faded = 0;
  for (int i = 0; i < 600; ++i) {
    TrainingStamp stamp = RealStar();
    Augment({.fading = i % 2 == 0}, stamp, RealStar(), random);
    for (const Image& plane : stamp.planes) ASSERT_FALSE(std::isnan(plane(14, 14)));
    cut += PresentPixels(stamp[Plane::kDifference]).size() < 700;
    const bool fainter = stamp[Plane::kScience](14, 14) < stamp[Plane::kReference](14, 14) - 8;
    if (stamp.real && fainter) {
      EXPECT_EQ(i % 2, 0);
      ++faded;
    }
  }
  EXPECT_GT(cut, 30);
  EXPECT_GT(faded, 15);
}

class Epochs : public FileTest {
 protected:
  Examples Load(Augmentation augmentation, bool oversample = true) {
    return Must(Examples::Load(
        data_, {{{Plane::kDifference}, 21, Scaling::kAsinh}, augmentation, oversample}, 2));
  }
  const Dataset& data() const { return data_; }

 private:
  Dataset data_ = Must(Dataset::Open({WriteStampSet(Path("set.fits"), {.groups = 2})}));
};

TEST_F(Epochs, BalanceTheClassesAugmentBothAlikeAndUseOnlyTheirRows) {
  RowList rows = data().AllRows();
  rows.resize(40);
  for (const Augmentation augmentation :
       {Augmentation::kNoise, Augmentation::kHflip, Augmentation::kStandard}) {
    std::array<std::array<int, 2>, 2> counts{};
    for (const Example& example : Load(augmentation).Epoch(rows, 3)) {
      ++counts[data().index().rows[example.row].real][example.draw > 0];
      EXPECT_LT(std::max(example.row, example.other), 40);
    }
    EXPECT_EQ(counts[0], counts[1]);
    EXPECT_EQ(counts[0][1], 30);
  }
  EXPECT_EQ(Load(Augmentation::kNone).Epoch(rows, 0).size(), 60);
  EXPECT_EQ(Load(Augmentation::kNone, false).Epoch(rows, 0).size(), 40);
}

TEST_F(Epochs, AnUnchangedExampleIsWhatTheServerFeedsTheModel) {
  const InputSpec input{{Plane::kDifference}, 21, Scaling::kAsinh};
  Batch served(input.RowSize());
  AppendInput(Must(CropToView(Must(data().Read(5)), input)), input, served);
  EXPECT_THAT(Load(Augmentation::kStandard).Make({{.row = 5}}).inputs,
              testing::Pointwise(testing::FloatNear(1e-5), served.values()));
}

TEST_F(Epochs, KeptFeaturesEqualFreshOnes) {
  const Examples examples = Load(Augmentation::kRotation);
  Graph frozen({1, 21, 21});
  frozen.Conv(0, "conv", 4, Unpadded(5, 3));
  const Weights weights = RandomWeights(frozen, 1);
  const std::vector<Example> epoch = examples.Epoch(data().AllRows(), 0);
  const LabelledRows plain = examples.Make(epoch);
  Feed feed(examples, std::make_unique<Network>(frozen, weights, Device::kCpu), 2);
  feed.Prepare({epoch.begin() + 50, epoch.end() - 50});
  EXPECT_EQ(feed.Rows(epoch).labels, plain.labels);
  EXPECT_THAT(feed.Rows(epoch).inputs,
              testing::Pointwise(testing::FloatNear(1e-5),
                                 Network(frozen, weights, Device::kCpu).Run(plain.inputs)));
}

}  // namespace
}  // namespace rbserve
