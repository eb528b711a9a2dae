#include "absl/strings/str_split.h"
#include "tests/server/fake_registry.h"

namespace rbserve {
namespace {

class Reloading : public FakeRegistryTest {
 protected:
  // Returns the lines that were logged.
  std::vector<std::string> Poll(int times = 1, const std::set<std::string>& asked = {}) {
    testing::internal::CaptureStderr();
    for (int i = 0; i < times; ++i) now = reloader.Look(asked, /*poll=*/true);
    return absl::StrSplit(testing::internal::GetCapturedStderr(), '\n', absl::SkipEmpty());
  }
  // That of the loaded model which `model` means, or 0.
  int Number(const std::string& model) const {
    const absl::StatusOr<VersionId> id = Resolve(now.index, model);
    return id.ok() && now.loaded.contains(*id) ? std::lround(1000 * now.loaded.at(*id)->threshold())
                                               : 0;
  }
  void Label(const std::string& label, const std::string& text) const {
    Write("registry/m/labels/" + label, text);
  }

  Reloader reloader{registry, Decoder()};
  Snapshot now;
};

TEST_F(Reloading, IsReadyOnceAStableVersionServes) {
  EXPECT_THAT(Poll(3), ElementsAre(HasSubstr("waiting for a model")));
  EXPECT_FALSE(now.ready);
  Add(1);
  Add(2);
  Write("registry/m/1/number", "7");
  Poll();
  EXPECT_EQ(Number("m@latest"), 2);
  EXPECT_FALSE(now.ready);
  Label("stable", "2");
  Poll();
  EXPECT_TRUE(now.ready);
}

TEST_F(Reloading, ABadVersionIsLoggedOnceAndTriedAgainWhenItsFilesChange) {
  Add(1);
  Poll();
  int version = 1;
  for (const auto& [file, bytes, cause] : std::vector<std::array<std::string, 3>>{
           {"number", "99", "checksum"},
           {"probes.bin", "", "empty"},
           {"manifest.json", "{\"format_v", "manifest.json"},
           {"manifest.json", R"({"format_version": 2})", "upgrade rbserve"}}) {
    Add(++version, /*promote=*/true);
    const std::string path = absl::StrCat("registry/m/", version, "/", file);
    const std::string whole = Must(ReadFile(Path(path)));
    Write(path, bytes);
    EXPECT_THAT(Poll(2 * kGracePolls),
                testing::Contains(AllOf(StartsWith("cannot serve m@"), HasSubstr(cause))).Times(1));
    EXPECT_EQ(Number("m"), version - 1);
    EXPECT_EQ(Number("m@latest"), version - 1);
    EXPECT_EQ(now.load_failures.at("m"), version - 1);
    EXPECT_EQ(now.broken_labels, 1);
    EXPECT_EQ(now.listing.models_size(), version - 1);
    Write(path, whole);
    Poll();
    EXPECT_EQ(Number("m"), version);
    EXPECT_EQ(now.broken_labels + now.failed.size(), 0);
  }
}

TEST_F(Reloading, ALabelMayArriveBeforeItsVersion) {
  Add(1);
  Poll();
  Label("stable", "");
  EXPECT_THAT(Poll(3), ElementsAre(HasSubstr("stays with version 1")));
  Label("stable", "2");
  EXPECT_THAT(Poll(3), IsEmpty());
  EXPECT_THAT(now.listing.models(0).labels(), ElementsAre("stable"));
  Add(2);
  Poll();
  EXPECT_EQ(Number("m"), 2);
}

TEST_F(Reloading, ARegistryThatVanishesUnloadsNothing) {
  for (const int number : {1, 2, 3}) Add(number);
  Poll(1, {"m@2"});
  fs::rename(registry, Path("away"));
  EXPECT_THAT(Poll(2 * kGracePolls), ElementsAre(HasSubstr("the registry is away")));
  fs::create_directory(registry);
  EXPECT_THAT(Poll(2 * kGracePolls), ElementsAre(HasSubstr("has no models")));
  EXPECT_TRUE(now.ready);
  EXPECT_EQ(now.loaded.size(), 3);

  // It comes back piece by piece, and the unpromoted version never takes the traffic.
  fs::create_directory(Path("registry/m"));
  for (const std::string part : {"3", "2", "1", "labels"}) {
    fs::copy(Path("away/m/" + part), Path("registry/m/" + part));
    Poll();
    EXPECT_EQ(Number("m"), 1) << part;
  }
  EXPECT_EQ(now.load_failures.at("m"), 0);
}

TEST_F(Reloading, ALostLabelPromotesNothing) {
  Add(1);
  Add(2);
  Poll();
  fs::remove(Path("registry/m/labels/stable"));
  EXPECT_THAT(Poll(2 * kGracePolls), ElementsAre(HasSubstr("m@stable is gone")));
  EXPECT_EQ(now.broken_labels, 1);
  EXPECT_EQ(Number("m"), 1);
}

TEST_F(Reloading, ARegistryMadeAfreshIsNotTakenForTheOldOne) {
  Add(1);
  Poll();
  fs::remove_all(registry);
  ASSERT_EQ(Add(50), 1);
  EXPECT_THAT(Poll(), ElementsAre(HasSubstr("loaded m@1 again")));
  EXPECT_EQ(Number("m"), 50);
}

TEST_F(Reloading, DamageToALoadedVersionIsReportedAndChangesNothing) {
  Add(1);
  Poll();
  Write("registry/m/1/number", "22");
  EXPECT_THAT(Poll(3), ElementsAre(HasSubstr("would not load again")));
  EXPECT_EQ(std::pair(now.broken_versions, now.broken_labels), std::pair(1UL, 1UL));
  EXPECT_EQ(Number("m"), 1);
}

TEST_F(Reloading, OldVersionsLeaveMemoryAndAPinnedOneStillAnswers) {
  for (int number = 1; number <= 30; ++number) {
    Add(number, /*promote=*/true);
    Poll(1, {"m@1"});
    ASSERT_LE(alive, 8);
  }
  Poll(kGracePolls, {"m@1"});
  EXPECT_EQ(alive, 2);
  Poll(1, {"m@7"});
  EXPECT_EQ(Number("m@7"), 7);
  EXPECT_EQ(now.listing.models_size(), 30);
  fs::remove_all(Path("registry/m/1"));
  Poll(2 * kGracePolls, {"m@1"});
  EXPECT_EQ(Number("m@1"), 1);
  Poll(kGracePolls);
  EXPECT_EQ(alive, 1);
}

TEST_F(Reloading, ASecondModelDoesNotFailCallersWhoNameNoneAndADeletedOneGoes) {
  Add(1);
  Poll();
  Add(2, false, "other");
  EXPECT_THAT(Poll(3), ElementsAre("loaded other@1"));
  EXPECT_EQ(now.default_model, "m");
  fs::remove_all(Path("registry/m"));
  Poll(kGracePolls + 1);
  EXPECT_EQ(now.default_model, "m");
  EXPECT_EQ(now.broken_labels, 1);
  EXPECT_EQ(now.index.size(), 1);
  EXPECT_EQ(alive, 1);
}

TEST_F(Reloading, WithNoRecordedDefaultTheFirstModelKeepsItsCallers) {
  Add(1);
  fs::remove(Path("registry/_default"));
  Poll();
  fs::copy(Path("registry/m"), Path("registry/m.bak"), fs::copy_options::recursive);
  EXPECT_THAT(Poll(3), testing::Contains(HasSubstr("still gets m until a restart")));
  EXPECT_EQ(now.broken_labels, 1);
  Write("registry/_default", "absent");
  Poll();
  EXPECT_EQ(now.default_model, "m");
}

TEST_F(Reloading, AStableVersionThatIsDeletedIsABrokenLabel) {
  Add(1);
  Add(2);
  Poll();
  fs::remove_all(Path("registry/m/1"));
  Poll();
  EXPECT_EQ(Number("m"), 1);
  EXPECT_EQ(now.broken_labels, 1);
}

TEST_F(Reloading, AModelThatCannotBeReadHoldsUpNoOther) {
  Add(1);
  Add(2, false, "other");
  Poll();
  fs::remove_all(Path("registry/m/labels"));
  Write("registry/m/labels", "a file");
  Add(3, true, "other");
  EXPECT_THAT(Poll(2 * kGracePolls), testing::Contains(HasSubstr("cannot read")).Times(1));
  EXPECT_EQ(Number("m"), 1);
  EXPECT_EQ(Number("other"), 3);
}

}  // namespace
}  // namespace rbserve
