// The whole job on real frames. The test set is only ever measured on.

#include "common/base/statistics.h"
#include "tests/support/programs.h"
#include "trainer/learn/metrics.h"

namespace rbserve {
namespace {

using Saao = ProgramTest;

TEST_F(Saao, AForestFromUnlabelledFramesFindsTheEvent) {
  SKIP_WITHOUT_SAMPLES();
  fs::create_directory_symlink(Sample("saao"), Path("saao"));
  MustRun(R"(
    for seed in 1 2 3; do
      rb-trainer quick-build --science saao/science/* --difference saao/difference/* \
        --out $seed.fits --seed $seed
      rb-trainer train $seed.fits --recipe forest --registry registry --name saao --seed $seed
    done)");
  StartServer();
  const std::vector<Row> labels = ParseCsv(MustRun("tr -d '\\r' <saao/test_labels.csv"));
  std::vector<float> auc;
  std::vector<float> missed;
  for (const std::string model : {"saao@1", "saao@2", "saao@3"}) {
    const std::vector<Row> rows =
        ParseCsv(Client("score saao/test_triplets.npy --model " + model).out);
    ASSERT_EQ(rows.size(), labels.size());
    ScoresByClass scores;
    double false_positives = 0;
    for (size_t i = 0; i < rows.size(); ++i) {
      scores.Add(labels[i].at("label") == "1", std::stof(rows[i].at("score")));
      false_positives += labels[i].at("label") == "0" && rows[i].at("verdict") == "real";
    }
    auc.push_back(Auc(scores));
    missed.push_back(MissedAtFpr(scores, 0.01));
    EXPECT_LT(false_positives / scores.bogus.size(), 0.03);

    const Row best = ParseCsv(Client("scan --science saao/event.fits.fz --difference "
                                     "saao/event_difference.fits.fz --model " +
                                     model)
                                  .out)
                         .at(0);
    EXPECT_LT(std::hypot(std::stod(best.at("x")) - 288.7, std::stod(best.at("y")) - 216.1), 0.5);
    EXPECT_EQ(best.at("verdict"), "real");
  }
  EXPECT_GE(Median(auc), 0.985);
  EXPECT_LE(Median(missed), 0.18);
}

}  // namespace
}  // namespace rbserve
