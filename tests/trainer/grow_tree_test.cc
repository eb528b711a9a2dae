#include "trainer/learn/grow_tree.h"

#include <numeric>

#include "common/model/forest/forest_file.h"
#include "hwy/targets.h"
#include "tests/support/status.h"

namespace rbserve {
namespace {

BinnedRows RandomRows(int features, size_t rows, Random& random) {
  BinnedRows data{features, std::vector<uint8_t>(features * rows), std::vector<uint8_t>(rows)};
  for (uint8_t& bin : data.bins) bin = Pick(random, 256);
  return data;
}

Tree Grow(const BinnedRows& data, const TreeOptions& options, Random& random) {
  std::vector<uint32_t> rows(data.real.size());
  std::iota(rows.begin(), rows.end(), 0);
  return GrowTree(data, rows, options, random);
}

// The children's weighted Gini impurity, from its definition.
double Impurity(const BinnedRows& data, const std::vector<size_t>& sample, int feature, int cut) {
  std::array<std::array<double, 2>, 2> counts{};
  for (const size_t row : sample) ++counts[data.Row(row)[feature] > cut][data.real[row]];
  double impurity = 0;
  for (const auto& [bogus, real] : counts) {
    impurity += 2 * bogus * real / std::max(bogus + real, 1.0);
  }
  return impurity;
}

TEST(GrowTree, TheRootIsTheBestSplitOfItsBootstrapSample) {
  for (const size_t rows : {20, 63, 200, 1001}) {
    Random random = MakeRandom(rows);
    BinnedRows data = RandomRows(4, rows, random);
    for (size_t i = 0; i < rows; ++i) data.real[i] = data.Row(i)[2] + Normal(random, 80) > 128;
    Random replay = random;
    std::vector<size_t> sample(rows);
    for (size_t& row : sample) row = Pick(replay, rows);
    double least = HUGE_VAL;
    for (int feature = 0; feature < 4; ++feature) {
      for (int cut = 0; cut < 255; ++cut) {
        least = std::min(least, Impurity(data, sample, feature, cut));
      }
    }

    const Forest forest{4, {Grow(data, {.features_per_split = 4}, random)}};
    const Node& root = forest.trees[0].back();
    EXPECT_NEAR(Impurity(data, sample, root.feature, root.threshold), least, 1e-9);
    // Leaves of 1 fit the sample exactly.
    for (const size_t row : sample) {
      ASSERT_EQ(CountRealVotes(forest, data.Row(row)), data.real[row]);
    }
    EXPECT_EQ(Must(DecodeForest(EncodeForest(forest))), forest);
  }
}

void ExpectEachLaneHasItsBestCut() {
  Random random = MakeRandom(2);
  for (const size_t rows : {2, 5, 64, 65, 300}) {
    for (const size_t most_draws : {1, 3, 9}) {
      BinnedRows data = RandomRows(40, rows, random);
      for (uint8_t& bin : data.bins) bin |= 0x0F;  // Ties, and the last bin.
      std::vector<Drawn> node;
      std::vector<size_t> sample;
      DrawCounts total;
      for (uint32_t row = 0; row < rows; ++row) {
        data.real[row] = row % 3 == 0;
        const uint16_t draws = 1 + Pick(random, most_draws);
        node.push_back({row, draws, row % 3 == 0});
        sample.insert(sample.end(), draws, row);
        total.all += draws;
        total.real += draws * data.real[row];
      }
      CutSearch search(data, 1);
      // Twice, to show that a search leaves nothing behind.
      for (const size_t lanes : {32, 7}) {
        std::vector<int> features(lanes);
        std::iota(features.begin(), features.end(), 40 - lanes);
        const CutSearch::Cuts cuts = search.Best(features, node, total);
        for (size_t i = 0; i < lanes; ++i) {
          double least = HUGE_VAL;
          for (int cut = 0; cut < 256; cut += 16) {
            least = std::min(least, Impurity(data, sample, features[i], cut));
          }
          EXPECT_NEAR(Impurity(data, sample, features[i], cuts.last_left_bin[i]), least, 1e-4);
          EXPECT_NEAR(Impurity(data, sample, 0, 255) - 2 * std::max(cuts.gain[i], 0.0F) / total.all,
                      least, 1e-4);
        }
      }
    }
  }
}

TEST(CutSearch, EachLaneHasItsFeaturesBestCutOnEveryTarget) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    ExpectEachLaneHasItsBestCut();
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(GrowTree, CutsMidwayAndLooksPastConstantFeatures) {
  BinnedRows data{30, std::vector<uint8_t>(30 * 40, 7), std::vector<uint8_t>(40)};
  for (size_t i = 0; i < 40; ++i) {
    data.real[i] = i % 2;
    data.bins[i * 30 + 17] = i % 2 ? 201 : 100;
  }
  Random random = MakeRandom(1);
  EXPECT_THAT(Grow(data, {.features_per_split = 1}, random),
              ElementsAre(Node{kBogusLeaf, kRealLeaf, 17, 150}));
}

TEST(GrowTree, RowsThatCannotBeToldApartGetTheMajority) {
  BinnedRows data{2, std::vector<uint8_t>(200, 7), std::vector<uint8_t>(100, 1)};
  std::fill_n(data.real.begin(), 10, 0);
  Random random = MakeRandom(1);
  EXPECT_THAT(Grow(data, {}, random), ElementsAre(Node{kRealLeaf, kRealLeaf}));
}

TEST(GrowTree, LargerLeavesBoundTheTree) {
  Random random = MakeRandom(1);
  BinnedRows data = RandomRows(5, 1000, random);
  for (uint8_t& real : data.real) real = Pick(random, 2);
  EXPECT_GT(Grow(data, {}, random).size(), 100);
  EXPECT_LT(Grow(data, {.min_leaf = 100}, random).size(), 10);
}

}  // namespace
}  // namespace rbserve
