#include "common/base/random.h"
#include "common/model/forest/forest_file.h"
#include "common/model/forest/forest_model.h"
#include "common/model/forest/mask_engine.h"
#include "common/model/forest/walk_engine.h"
#include "hwy/targets.h"
#include "tests/support/status.h"

namespace rbserve {
namespace {

uint32_t AddRandomSubtree(Tree& tree, int nodes, int features, Random& random) {
  if (nodes == 0) return Pick(random, 2);
  const int on_left = Pick(random, nodes);
  const uint32_t left = AddRandomSubtree(tree, on_left, features, random);
  const uint32_t right = AddRandomSubtree(tree, nodes - 1 - on_left, features, random);
  tree.push_back({left, right, static_cast<uint16_t>(Pick(random, features)),
                  static_cast<uint8_t>(Pick(random, 256))});
  return kFirstNode + tree.size() - 1;
}

Forest RandomForest(int trees, int features, Random& random) {
  Forest forest{.features = features, .trees = std::vector<Tree>(trees)};
  for (Tree& tree : forest.trees) AddRandomSubtree(tree, 1 + Pick(random, 100), features, random);
  return forest;
}

void ExpectEnginesAgree(const Forest& forest, size_t rows, Random& random) {
  std::vector<uint8_t> bins(rows * forest.features);
  for (uint8_t& bin : bins) bin = Pick(random, 256);
  std::vector<int> expected(rows);
  for (size_t i = 0; i < rows; ++i) {
    expected[i] = CountRealVotes(forest, &bins[i * forest.features]);
  }
  const WalkEngine walks(forest);
  const MaskEngine masks(forest);
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    std::vector<int> votes(rows, -1);
    walks.CountRealVotes(bins.data(), absl::MakeSpan(votes));
    EXPECT_EQ(votes, expected) << hwy::TargetName(target);
    votes.assign(rows, -1);
    masks.CountRealVotes(bins.data(), absl::MakeSpan(votes));
    EXPECT_EQ(votes, expected) << hwy::TargetName(target);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Forest, ThePlainWalkGoesLeftOnEquality) {
  const Tree tree = {{kRealLeaf, kBogusLeaf, 1, 7}, {kBogusLeaf, kFirstNode, 0, 100}};
  const Forest forest{2, {tree, tree}};
  EXPECT_EQ(CountRealVotes(forest, std::array<uint8_t, 2>{100, 0}.data()), 0);
  EXPECT_EQ(CountRealVotes(forest, std::array<uint8_t, 2>{101, 7}.data()), 2);
  EXPECT_EQ(CountRealVotes(forest, std::array<uint8_t, 2>{101, 8}.data()), 0);
}

// Stored forests depend on these.
TEST(Forest, Bins) {
  std::array<uint8_t, 7> bins{};
  BinFeatures({0, -0.005F, 0.005F, 0.006F, 1, -1.35F, 1.35F}, bins.data());
  EXPECT_THAT(bins, ElementsAre(128, 128, 128, 129, 223, 0, 255));
}

TEST(Forest, EnginesEqualThePlainWalkOnEveryTarget) {
  Random random = MakeRandom(1);
  for (const int trees : {1, 2, 63, 64, 65, 700}) {
    for (const size_t rows : {1, 7, 64, 65, 511, 512}) {
      ExpectEnginesAgree(RandomForest(trees, 1 + Pick(random, 441), random), rows, random);
    }
  }
}

TEST(Forest, SoDoTheyWhereANodeNeedsAWideWord) {
  Random random = MakeRandom(3);
  Forest forest{.features = 30'000, .trees = std::vector<Tree>(300)};
  for (Tree& tree : forest.trees) AddRandomSubtree(tree, 1000, forest.features, random);
  for (const size_t rows : {1, 9, 512}) ExpectEnginesAgree(forest, rows, random);
}

TEST(Forest, AUnanimousVoteDoesNotOverflow) {
  Random random = MakeRandom(2);
  ExpectEnginesAgree({1, std::vector(256, Tree{{kRealLeaf, kRealLeaf}})}, 100, random);
}

TEST(Forest, TheDeepestStackWorksAndADeeperOneIsRefused) {
  Random random = MakeRandom(3);
  const auto comb = [&](int teeth) {
    Tree tree(teeth, {kBogusLeaf, kRealLeaf, 0, 128});
    for (uint32_t left = teeth - 1; left-- > 0;) {
      tree.push_back({kFirstNode + left, static_cast<uint32_t>(kFirstNode + tree.size() - 1), 1,
                      static_cast<uint8_t>(left)});
    }
    return EncodeForest({2, {tree}});
  };
  ExpectEnginesAgree(Must(DecodeForest(comb(kMaxTreeDepth))), 512, random);
  EXPECT_THAT(ErrorOf(DecodeForest(comb(kMaxTreeDepth + 1))), HasSubstr("too deep"));
}

TEST(Forest, SurvivesItsFileAndDamagedFilesAreSafe) {
  Random random = MakeRandom(4);
  const Forest forest = RandomForest(5, 20, random);
  const std::string bytes = EncodeForest(forest);
  EXPECT_EQ(Must(DecodeForest(bytes)), forest);
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_FALSE(DecodeForest(bytes.substr(0, size)).ok());
  }
  for (int trial = 0; trial < 500; ++trial) {
    std::string damaged = bytes;
    damaged[Pick(random, bytes.size())] ^= 1 << Pick(random, 8);
    if (const auto decoded = DecodeForest(damaged); decoded.ok()) {
      ExpectEnginesAgree(*decoded, 9, random);
    }
  }
}

TEST(Forest, AScoreIsTheShareOfVotesInAnyBatch) {
  Random random = MakeRandom(5);
  const InputSpec spec{{Plane::kDifference}, 5};
  const Forest forest = RandomForest(50, 25, random);
  const auto model = Must(DecodeForestModel(spec, EncodeForestModel(forest)));
  for (const size_t rows : {0, 1, 3, 512, 513, 1300}) {
    Batch batch(25);
    std::vector<float> expected;
    for (size_t i = 0; i < rows; ++i) {
      for (float& value : batch.AddRow()) value = Uniform(random, -1.3, 1.3);
      std::array<uint8_t, 25> bins{};
      BinFeatures(batch.row(i), bins.data());
      expected.push_back(CountRealVotes(forest, bins.data()) / 50.0F);
    }
    std::vector<float> scores(rows);
    Must(model->Score(batch, absl::MakeSpan(scores)));
    EXPECT_EQ(scores, expected);
  }
  EXPECT_THAT(ErrorOf(DecodeForestModel({{Plane::kDifference}, 3}, EncodeForestModel(forest))),
              HasSubstr("25 features"));
}

}  // namespace
}  // namespace rbserve
