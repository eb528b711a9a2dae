// What users stored with any release must open in every later one. Never remake these fixtures:
// add a folder for each new format version.

#include <fstream>

#include "common/kinds/kinds.h"
#include "common/model/score.h"
#include "common/registry/version.h"
#include "tests/support/status.h"
#include "trainer/learn/train.h"

namespace rbserve {
namespace {

std::filesystem::path Fixtures() { return SOURCE_DIR "/tests/fixtures"; }

// On the set of format 1.
void ExpectTheStoredScores(const std::filesystem::path& folder) {
  const Dataset data = Must(Dataset::Open({Fixtures() / "format-1/set.fits"}));
  ASSERT_EQ(data.index().rows.size(), 60);
  EXPECT_EQ(std::ranges::count(data.index().rows, true, &SetRow::real), 30);
  EXPECT_EQ(data.index().groups[0].name, "sky/science/0001.fits");

  const VersionId id = Must(Resolve(Must(ReadRegistryIndex(folder / "registry")), "tiny"));
  const LoadedVersion loaded = Must(LoadVersion(id.Folder(folder / "registry"), DecodeModel));
  std::ifstream expected(folder / "scores.txt");
  for (const auto& result :
       ScoreCandidates(*loaded.model, 60, [&](size_t i) { return data.Read(i); })) {
    float score = 0;
    ASSERT_TRUE(expected >> score);
    EXPECT_NEAR(Must(result).score, score, loaded.manifest.probes().tolerance());
  }
}

TEST(StoredFormats, VersionOneOpensWithTheSameScores) {
  ExpectTheStoredScores(Fixtures() / "format-1");
}

TEST(StoredFormats, SoDoesAnEnsembleOfAForestAnAnnAndACnn) {
  ExpectTheStoredScores(Fixtures() / "format-1-networks");
}

TEST(StoredFormats, AndAnImportedModel) { ExpectTheStoredScores(Fixtures() / "format-1-onnx"); }

}  // namespace
}  // namespace rbserve
