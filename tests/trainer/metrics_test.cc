#include "trainer/learn/metrics.h"

#include "common/base/random.h"
#include "tests/support/status.h"

namespace rbserve {
namespace {

TEST(Metrics, EqualTheirDefinitionsWithTies) {
  Random random = MakeRandom(1);
  for (int trial = 0; trial < 100; ++trial) {
    ScoresByClass scores;
    for (size_t n = 1 + Pick(random, 100); n > 0; --n) {
      scores.Add(true, (5 + Pick(random, 16)) / 20.0F);
    }
    for (size_t n = 1 + Pick(random, 300); n > 0; --n) scores.Add(false, Pick(random, 16) / 20.0F);
    double wins = 0;
    for (const float real : scores.real) {
      for (const float bogus : scores.bogus) wins += real > bogus ? 1 : real == bogus ? 0.5 : 0;
    }
    EXPECT_NEAR(Auc(scores), wins / scores.real.size() / scores.bogus.size(), 1e-12);

    const double fpr = Uniform(random, 0, 0.3);
    int step = 1;
    while (CountCalledReal(scores.bogus, step / 1e4F) > fpr * scores.bogus.size()) step += 500;
    EXPECT_EQ(ThresholdForFpr(scores.bogus, fpr), step / 1e4F);
    EXPECT_NEAR(MissedAtFpr(scores, fpr),
                1 - 1.0 * CountCalledReal(scores.real, step / 1e4F) / scores.real.size(), 1e-12);
  }
}

TEST(Metrics, TheThresholdStaysWithinTheScoresRange) {
  EXPECT_EQ(ThresholdForFpr({1, 1, 1}, 0.01), 1);
  EXPECT_EQ(ThresholdForFpr({0, 0, 0}, 0.01), 0.0001F);
}

}  // namespace
}  // namespace rbserve
