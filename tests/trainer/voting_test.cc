#include "trainer/vote/voting.h"

#include "common/base/random.h"
#include "tests/support/status.h"
#include "trainer/learn/score_rows.h"

namespace rbserve {
namespace {

TEST(Voting, FittedWeightsAreThoseOfTheMixtureThatMadeTheLabels) {
  Random random = MakeRandom(1);
  HeldOut rows(20'000, {.validates = true});
  std::vector<std::vector<float>> scores(3);
  for (HeldOutRow& row : rows) {
    for (std::vector<float>& own : scores) own.push_back(Uniform(random, 0, 1));
    row.real = Uniform(random, 0, 1) < 0.7 * scores[0].back() + 0.3 * scores[2].back();
  }
  EXPECT_THAT(FitWeights({Ballots(scores.begin(), scores.end())}, rows, Validating(rows)),
              testing::Pointwise(testing::DoubleNear(0.025), {0.7, 0.0, 0.3}));
}

TEST(Voting, ARowNeedsAScoreFromEveryMemberThatCounts) {
  const std::vector<float> first = {0.25, 1};
  const std::vector<float> second = {0.75, kNoScore};
  EXPECT_THAT(WeightedMean({first, second}, {0.5, 0.5}), ElementsAre(0.5, kNoScore));
  EXPECT_THAT(WeightedMean({first, second}, {1, 0}), ElementsAre(0.25, 1));
}

// A scorer that remembers the labels it is shown would be perfect on any row that leaked.
TEST(Judge, NeverTestsOnARowThatChoseTheModel) {
  HeldOut rows;
  for (int i = 0; i < 300; ++i) {
    rows.push_back({.real = i % 2 == 0,
                    .part = static_cast<uint8_t>(i % 5),
                    .validates = true,
                    .tests = true});
  }
  const Judgement judgement = Must(Judge(rows, 0.01, [&](const RowList& validation) {
    std::vector<float> scores(rows.size(), 0.5);
    for (const uint32_t row : validation) scores[row] = rows[row].real;
    return ScoreSets{scores};
  }));
  EXPECT_EQ(judgement.figures[0].auc(), 0.5);
  EXPECT_EQ(judgement.figures[0].real_rows(), 150);
  EXPECT_NEAR(judgement.figures[0].f1(), 2.0 / 3, 1e-12);
  EXPECT_EQ(judgement.threshold.bogus_rows(), 150);
}

}  // namespace
}  // namespace rbserve
