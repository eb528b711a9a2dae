#include "trainer/report/figures.h"

#include "common/base/random.h"
#include "tests/support/status.h"
#include "trainer/learn/metrics.h"

namespace rbserve {
namespace {

struct Scored {
  void Add(bool real, int group, float score) {
    index.rows.push_back({real, group});
    index.groups.resize(std::max<size_t>(index.groups.size(), group + 1));
    scores.push_back(score);
  }
  std::vector<Figure> Figures(float threshold, Bootstrap bootstrap = {.resamples = 200}) const {
    return MeasureFigures(index, Ranking(index.rows, scores), threshold, bootstrap);
  }

  SetIndex index;
  std::vector<float> scores;
};

// `tools/dev bench` makes the same comparison on real scores.
TEST(Figures, EqualScikitLearnsOnScoresFullOfTies) {
  Scored scored;
  for (int i = 0; i < 1000; ++i) {
    const bool real = i * 7 % 10 < 3;
    scored.Add(real, i, (i * 37 % 11 + i * i % 7 + real * (3 + i % 13)) / 32.0F);
  }
  // From scikit-learn 1.9.1, with a threshold that many scores equal. It has no calibration
  // error, so the fourth is from plain Python.
  const std::vector<double> expected = {
      0.921695238095, 0.403333333333, 0.735714285714, 0.1608125,      0.864,         0.766233766234,
      0.786666666667, 0.776315789474, 0.907514450867, 0.897142857143, 0.902298850575};
  const std::vector<Figure> figures = scored.Figures(0.375);
  ASSERT_EQ(figures.size(), expected.size());
  for (size_t i = 0; i < figures.size(); ++i) {
    EXPECT_NEAR(figures[i].value, expected[i], 1e-11) << Metrics()[i].name;
  }
  EXPECT_EQ(scored.Figures(1)[5].value, 0) << "the precision of a verdict never given";
}

TEST(Figures, WeightsAgreeWithRepeatedRows) {
  Random random = MakeRandom(1);
  for (int trial = 0; trial < 50; ++trial) {
    Scored scored;
    ScoresByClass repeated;
    std::vector<int> units;
    std::vector<uint32_t> weights;
    for (int i = 0; i < 300; ++i) {
      scored.Add(i % 3 == 0, i, (Pick(random, 30) + (i % 3 == 0) * 12) / 50.0);
      units.push_back(i);
      weights.push_back(Pick(random, 4));
      for (uint32_t n = 0; n < weights[i]; ++n) repeated.Add(i % 3 == 0, scored.scores[i]);
    }
    const Roc roc = Ranking(scored.index.rows, scored.scores).Curve(units, weights);
    EXPECT_NEAR(Metrics()[0].measure(roc, {}), Auc(repeated), 1e-12);
    EXPECT_NEAR(Metrics()[1].measure(roc, {}), MissedAtFpr(repeated, 0.01), 1e-12);
    EXPECT_EQ(PointAtThreshold(roc, 0.5).bogus, CountCalledReal(repeated.bogus, 0.5));
  }
}

TEST(Figures, IntervalsWidenWhereRowsErrTogether) {
  Scored alone;
  Scored together;
  for (int i = 0; i < 2000; ++i) {
    const bool real = i % 2 == 0;
    const bool right = i >= 400;
    alone.Add(real, i, real == right);
    together.Add(real, i / 100, real == right);
  }
  // 1.96 binomial errors each way, of 2,000 trials and of 20.
  const Figure narrow = alone.Figures(0.5, {})[4];
  const Figure wide = together.Figures(0.5, {})[4];
  EXPECT_EQ(narrow.value, 0.8);
  EXPECT_NEAR(narrow.high - narrow.low, 0.035, 0.004);
  EXPECT_NEAR(wide.high - wide.low, 0.35, 0.06);
  EXPECT_EQ(alone.Figures(0.5, {.threads = 3})[4].low, narrow.low);
}

}  // namespace
}  // namespace rbserve
