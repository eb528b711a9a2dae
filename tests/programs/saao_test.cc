// The whole job on real frames. The test set is only ever measured on.

#include <nlohmann/json.hpp>

#include "common/base/statistics.h"
#include "common/formats/frame.h"
#include "common/registry/manifest.h"
#include "tests/support/programs.h"
#include "tests/support/star_field.h"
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

// With plain bilinear interpolation and empty corners, as another program might leave it.
Image Turned(const Image& image, double degrees) {
  const Pose pose{{256.5, 256.5}, {256.5, 256.5}, degrees};
  Image turned(512, 512);
  for (int y = 0; y < 512; ++y) {
    for (int x = 0; x < 512; ++x) {
      const Position at = pose({x + 1.0, y + 1.0});
      const int left = std::floor(at.x);
      const int below = std::floor(at.y);
      const auto along = [&](int row) {
        return std::lerp(image.OrMissing(left - 1, row), image.OrMissing(left, row), at.x - left);
      };
      const double value = std::lerp(along(below - 1), along(below), at.y - below);
      turned(x, y) = std::isnan(value) ? 0 : value;
    }
  }
  return turned;
}

TEST_F(Saao, AForestFromInjectionsFindsTheEventAgainstATurnedReference) {
  SKIP_WITHOUT_SAMPLES();
  fs::create_directory_symlink(Sample("saao"), Path("saao"));
  const nlohmann::json figures = nlohmann::json::parse(MustRun(R"(
    rb-trainer inject --science saao/science/* --reference saao/reference.fits.fz --out set.fits >&2
    rb-trainer train set.fits --recipe forest --registry registry --name saao >&2
    rb-trainer import-set saao/test_triplets.npy --labels saao/test_labels.csv --out test.fits >&2
    rb-trainer evaluate test.fits --registry registry --format json)"));
  // One seed, which another processor's rounding redraws. `tools/dev bench` gives the median of
  // three, and their range is about a point wide.
  EXPECT_LE(figures["missed_at_1_percent_false_positives"]["value"], 0.08);
  EXPECT_GT(figures["bogus_recall"]["value"], 0.97);
  EXPECT_EQ(figures["rows_overlapping_training"], 0);

  StartServer();
  const Image reference =
      Must(ReadFrame(Sample("saao/reference.fits.fz"), Plane::kReference)).image;
  for (const double degrees : {0, 180, 37}) {
    Must(WriteFrame({Turned(reference, degrees)}, Path("turned.fits"), true));
    const Row best =
        ParseCsv(Client("scan --science saao/event.fits.fz --reference turned.fits").out).at(0);
    EXPECT_LT(Distance({std::stod(best.at("x")), std::stod(best.at("y"))}, {288.7, 216.1}), 0.5)
        << degrees;
    EXPECT_EQ(best.at("verdict"), "real");
  }
}

// `tools/dev bench` runs it on all 62 frames, and the cnn too.
TEST_F(Saao, AutoOnThreeFramesFindsTheEventAsItBrightensAndAsItFades) {
  SKIP_WITHOUT_SAMPLES();
  fs::create_directory_symlink(Sample("saao"), Path("saao"));
  const nlohmann::json figures = nlohmann::json::parse(MustRun(R"(
    rb-trainer auto --science saao/science/00{01,22,43}.* --reference saao/reference.fits.fz \
      --registry registry --name saao >&2
    rb-trainer import-set saao/test_triplets.npy --labels saao/test_labels.csv --out test.fits >&2
    rb-trainer evaluate test.fits --registry registry --format json)"));
  EXPECT_LE(figures["missed_at_1_percent_false_positives"]["value"], 0.05);
  EXPECT_GT(figures["bogus_recall"]["value"], 0.97);

  StartServer();
  for (const std::string frames :
       {"--science saao/event.fits.fz --reference saao/reference.fits.fz",
        "--science saao/reference.fits.fz --reference saao/event.fits.fz --negative"}) {
    const Row best = ParseCsv(Client("scan " + frames).out).at(0);
    EXPECT_EQ(best.at("verdict"), "real");
    EXPECT_EQ(std::stod(best.at("flux")) < 0, frames.ends_with("negative"));
  }
}

using Xingming = ProgramTest;

TEST_F(Xingming, TheCnnHoldsOnOtherFields) {
  SKIP_WITHOUT_SAMPLES();
  fs::create_directory_symlink(Sample("xingming"), Path("data"));
  MustRun(R"(
    rb-trainer import-set data/triplets.npy --labels data/labels.csv --out set.fits
    rb-trainer train set.fits --registry registry --name cnn)");
  // A guard against decline. One seed's AUC lies within about 0.003 of the median.
  const v1::Manifest::Figures figures = Must(ReadManifest(Path("registry/cnn/1"))).test();
  EXPECT_GT(figures.auc(), 0.98);
  EXPECT_LT(figures.calibration_error(), 0.03);
}

}  // namespace
}  // namespace rbserve
