#include "trainer/learn/train.h"

#include "absl/strings/str_cat.h"
#include "tests/support/files.h"
#include "tests/support/sky.h"
#include "trainer/sets/set_writer.h"

namespace rbserve {
namespace {

class Training : public FileTest {
 protected:
  v1::Manifest TrainOn(const SetIndex& index, absl::FunctionRef<Image(size_t)> stamp, int trees) {
    const auto writer = Must(SetWriter::Create(Path("set.fits"), index, false));
    for (size_t row = 0; row < index.rows.size(); ++row) {
      Image pixels = stamp(row);
      Must(writer->Append(absl::MakeSpan(pixels.pixels())));
    }
    Must(writer->Commit());
    const Dataset data = Must(Dataset::Open({Path("set.fits")}));
    return Must(Train(data, {.settings = {.recipe = "forest", .trees = trees, .threads = 2}}))
        .draft.manifest;
  }
};

// With nothing to learn but each star's own noise, only a leak could beat chance.
TEST_F(Training, RecurringStarsDoNotFlatterTheFigures) {
  SetIndex index{.planes = {Plane::kDifference}, .size = 21};
  std::vector<Source> stars(400);
  Random random = MakeRandom(1);
  for (Source& star : stars) star.position = {Uniform(random, 1, 900), Uniform(random, 1, 900)};
  for (int frame = 0; frame < 6; ++frame) {
    for (Source& star : stars) star.position.x += 7;
    index.groups.push_back({absl::StrCat(frame), MakeStarPattern(stars)});
    for (size_t i = 0; i < stars.size(); ++i) {
      index.rows.push_back({i % 2 == 0, frame, stars[i].position});
    }
  }
  const auto stamp = [&](size_t row) { return NoisySky(21, 21, 0, row % stars.size()); };
  const v1::Manifest manifest = TrainOn(index, stamp, 10);
  EXPECT_NEAR(manifest.test().auc(), 0.5, 0.1);
  EXPECT_EQ(manifest.test().real_rows(), 1200);
  EXPECT_EQ(manifest.split().train_rows(), 2400);
  EXPECT_EQ(manifest.provenance().settings().at("flips"), "yes");
}

TEST_F(Training, RowsFromUnderTheMaskTrainButSetNoThreshold) {
  SetIndex index{
      .planes = {Plane::kDifference}, .size = 21, .groups = {{"a"}, {"b"}, {"c"}, {"d"}, {"e"}}};
  for (int i = 0; i < 300; ++i) {
    index.rows.push_back({.real = i % 3 == 0,
                          .group = i % 5,
                          .position = {kMissing, kMissing},
                          .origin = i % 3 == 1 ? kUnmaskedOrigin : ""});
  }
  const v1::Manifest manifest =
      TrainOn(index, [](size_t row) { return NoisySky(21, 21, 0, row); }, 5);
  EXPECT_EQ(manifest.split().train_rows(), 300);
  EXPECT_EQ(manifest.threshold().bogus_rows(), 100);
  EXPECT_EQ(manifest.provenance().settings().at("flips"), "no") << "these rows have no position";
}

TEST_F(Training, ALargeSetsThresholdHoldsOnItsTestPart) {
  SetIndex index{.planes = {Plane::kDifference}, .size = 21};
  for (int group = 0; group < 60; ++group) {
    index.groups.push_back({absl::StrCat(group)});
    for (int i = 0; i < 600; ++i) index.rows.push_back({i % 6 == 0, group, {NAN, NAN}});
  }
  const auto stamp = [&](size_t row) {
    Image image = NoisySky(21, 21, 0, row);
    if (index.rows[row].real) AddSource(image, {11, 11}, 400, {});
    return image;
  };
  const v1::Manifest manifest = TrainOn(index, stamp, 12);
  EXPECT_EQ(manifest.split().method(), "hold-out");
  EXPECT_EQ(manifest.split().train_rows(), 28'800);
  EXPECT_EQ(manifest.threshold().bogus_rows(), 3000);
  EXPECT_LE(manifest.threshold().false_positives(), 30);
  EXPECT_EQ(manifest.test().bogus_rows(), 3000);
  EXPECT_GT(manifest.test().auc(), 0.98);
  EXPECT_LT(manifest.test().false_positives_at_threshold(), 0.02);
}

}  // namespace
}  // namespace rbserve
