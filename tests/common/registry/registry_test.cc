#include "absl/strings/str_replace.h"
#include "common/base/parallel.h"
#include "common/kinds/kinds.h"
#include "common/model/forest/forest_model.h"
#include "common/registry/manifest.h"
#include "common/registry/publish.h"
#include "common/registry/version.h"
#include "tests/support/files.h"

namespace rbserve {
namespace {

class Registry : public FileTest {
 protected:
  static Forest Stump(uint32_t left) { return {9, {{{left, kRealLeaf - left, 4, 128}}}}; }

  absl::StatusOr<Published> Add(const std::string& name = "m", bool promote = false) const {
    Draft draft{.files = EncodeForestModel(Stump(kBogusLeaf))};
    draft.manifest.set_kind(kForestKind);
    *draft.manifest.mutable_input() = InputToManifest({{Plane::kDifference}, 3});
    draft.manifest.mutable_threshold()->set_value(0.5);
    return Publish(Path(""), name, draft, DecodeModel, {.promote = promote});
  }
  absl::StatusOr<VersionId> Find(const std::string& model) const {
    return Resolve(Must(ReadRegistryIndex(Path(""))), model);
  }
  int Version(const std::string& model) const { return Must(Find(model)).version; }
  std::string LoadError() const { return ErrorOf(LoadVersion(Path("m/1"), DecodeModel)); }
  std::string ErrorAfterEdit(const std::string& from, const std::string& to) const {
    const std::string original = Must(ReadFile(Path("m/1/manifest.json")));
    // As in a version from before manifests had checksums.
    Write("m/1/manifest.json",
          absl::StrReplaceAll(original, {{from, to}, {"manifest_sha256", "x"}}));
    std::string error = LoadError();
    Write("m/1/manifest.json", original);
    return error;
  }
};

TEST_F(Registry, OnlyTheFirstOrAPromotedVersionIsStable) {
  EXPECT_EQ(Must(Add()).stable, 1);
  EXPECT_EQ(Must(Add()).stable, 1);
  EXPECT_EQ(Version("m"), 1);
  EXPECT_EQ(Version(""), 1);
  EXPECT_EQ(Version("m@latest"), 2);
  EXPECT_EQ(Must(Add("m", true)).stable, 3);
  EXPECT_EQ(Version("m@stable"), 3);
  EXPECT_EQ(Version("m@2"), 2);
  Must(SetLabel(Path(""), {"m", 2}, "canary"));
  EXPECT_EQ(Version("m@canary"), 2);
}

TEST_F(Registry, ALabelMovesOnlyFromWhereItWasSeenAndToAVersionThatIsThere) {
  for (int i = 0; i < 3; ++i) Must(Add());
  Must(SetLabel(Path(""), {"m", 1}, "stable", SetBy::kAuto));
  Must(PromoteAsWatch(Path(""), {"m", 2}, 1));
  EXPECT_EQ(ErrorOf(PromoteAsWatch(Path(""), {"m", 3}, 1)), "stable is no longer version 1");
  EXPECT_EQ(ErrorOf(SetLabel(Path(""), {"m", 4}, "stable")), "m@4 is gone");
  EXPECT_EQ(Version("m"), 2);
}

TEST_F(Registry, DeletingSparesTheLabelledTheNewestAndOthersVersions) {
  for (int i = 0; i < 7; ++i) Must(Add());
  Must(SetLabel(Path(""), {"m", 3}, "canary"));
  const auto not_four = [](int version) { return version != 4; };
  Write("m/labels/broken", "?");
  EXPECT_THAT(ErrorOf(DeleteUnlabelled(Path(""), "m", 2, not_four)), HasSubstr("is damaged"));
  fs::remove(Path("m/labels/broken"));
  EXPECT_THAT(Must(DeleteUnlabelled(Path(""), "m", 2, not_four)), ElementsAre(5, 2));
  EXPECT_THAT(Must(ReadModelIndex(Path("m"))).versions, ElementsAre(1, 3, 4, 6, 7));
}

TEST_F(Registry, WatchMovesStableOnlyFromWhereItOrAutoPutIt) {
  for (int i = 0; i < 3; ++i) Must(Add());
  const auto moves = [&](int from) { return PromoteAsWatch(Path(""), {"m", 3}, from).ok(); };
  EXPECT_FALSE(moves(1));
  Must(SetLabel(Path(""), {"m", 1}, "stable", SetBy::kWatch));
  EXPECT_TRUE(moves(1));
  // Rolled back by hand, then by the command, and then with the record lost.
  Write("m/labels/stable", "1");
  EXPECT_FALSE(moves(1));
  Must(SetLabel(Path(""), {"m", 2}, "stable", SetBy::kAuto));
  Must(SetLabel(Path(""), {"m", 2}, "stable"));
  EXPECT_FALSE(moves(2));
  Must(SetLabel(Path(""), {"m", 2}, "stable", SetBy::kAuto));
  fs::remove(Path("m/labels/.stable.set_by"));
  EXPECT_FALSE(moves(2));
  EXPECT_EQ(Version("m"), 2);
}

TEST_F(Registry, WithoutLabelsOnlyALoneVersionIsStable) {
  Must(Add());
  fs::remove_all(Path("m/labels"));
  EXPECT_EQ(Version("m"), 1);
  EXPECT_EQ(Must(Add()).stable, 1);
  EXPECT_EQ(Version("m"), 1);
  fs::remove_all(Path("m/labels"));
  EXPECT_EQ(Must(Add()).stable, 0);
  EXPECT_THAT(ErrorOf(Find("m")), HasSubstr("is labelled stable"));
  EXPECT_FALSE(DeleteUnlabelled(Path(""), "m", 1, [](int) { return true; }).ok());
}

TEST_F(Registry, TheFirstModelIsTheDefaultAlsoInARegistryThatRecordedNone) {
  Must(Add("one"));
  EXPECT_EQ(Must(ReadDefaultModel(Path(""))), "one");
  fs::remove(Path("_default"));
  Must(Add("two"));
  EXPECT_EQ(Must(ReadDefaultModel(Path(""))), "one");
  fs::remove(Path("_default"));
  Must(Add("three"));
  EXPECT_TRUE(absl::IsNotFound(ReadDefaultModel(Path("")).status()));
}

TEST_F(Registry, AnEditOfAnyByteOfAManifestIsNoticed) {
  Must(Add());
  const std::string original = Must(ReadFile(Path("m/1/manifest.json")));
  Write("m/1/manifest.json", absl::StrReplaceAll(original, {{"0.5", "0.1"}}));
  EXPECT_THAT(LoadError(), HasSubstr("changed after it was published"));
  const size_t key = original.find("manifest_sha256");
  for (size_t i = 0; i < original.size(); ++i) {
    if (i >= key && i < key + 15) continue;  // It then has no checksum, as an old one has none.
    std::string edited = original;
    edited[i] ^= 1;
    Write("m/1/manifest.json", edited);
    ASSERT_FALSE(ReadManifest(Path("m/1")).ok()) << i;
  }
}

TEST_F(Registry, ABrokenLabelNeverFallsBack) {
  Must(Add());
  Must(Add());
  for (const char* content : {"7\n", "junk", ""}) {
    Write("m/labels/stable", content);
    EXPECT_THAT(ErrorOf(Find("m")), HasSubstr("points at no version"));
  }
  Write("m/labels/stable", "2\r\n");
  EXPECT_EQ(Version("m"), 2);
}

TEST_F(Registry, ANumberIsNeverUsedAgain) {
  Must(Add());
  Must(Add());
  fs::remove_all(Path("m/2"));
  EXPECT_EQ(Must(Add()).id.version, 3);
}

TEST_F(Registry, WritersAtOnceLoseNothingAndReadersSeeOnlyWholeVersions) {
  ParallelFor(24, 8, [&](size_t) {
    Must(Add());
    EXPECT_TRUE(LoadVersion(Must(Find("m@latest")).Folder(Path("")), DecodeModel).ok());
  });
  EXPECT_EQ(Must(ReadModelIndex(Path("m"))).versions.size(), 24);
  EXPECT_EQ(Version("m@latest"), 24);
  EXPECT_EQ(Version("m"), 1);
}

TEST_F(Registry, StrayFilesAreIgnored) {
  Must(Add());
  for (const char* name : {"notes.txt", "m/.staging-1/manifest.json", "m/02/x", "empty/x"}) {
    Write(name, "x");
  }
  EXPECT_EQ(Version(""), 1);
  EXPECT_EQ(Version("m@latest"), 1);
}

TEST_F(Registry, UnknownNamesListTheKnownOnes) {
  Must(Add("one"));
  Must(Add("two"));
  EXPECT_TRUE(absl::IsNotFound(Find("three").status()));
  EXPECT_THAT(ErrorOf(Find("../one\n")), AllOf(HasSubstr("one, two"), Not(HasSubstr("\n"))));
  EXPECT_THAT(ErrorOf(Find("")), HasSubstr("rb-trainer default"));
  for (const char* model : {"one@2", "one@", "one@beta", "one@1@1"}) {
    EXPECT_THAT(ErrorOf(Find(model)), HasSubstr("there are latest, stable, 1")) << model;
  }
}

TEST_F(Registry, NamesCannotLeaveTheFolder) {
  for (const char* name : {"../m", "a/b", "", ".hidden", "a@1", "a b"}) {
    EXPECT_THAT(ErrorOf(Add(name)), HasSubstr("cannot name a model")) << name;
  }
  for (const char* label : {"../x", "latest", "3"}) {
    EXPECT_FALSE(SetLabel(Path(""), {"m", 1}, label).ok());
  }
  EXPECT_TRUE(fs::is_empty(Path("")));
}

TEST_F(Registry, DamagedVersionsDoNotLoad) {
  Must(Add());
  EXPECT_EQ(LoadError(), "(no error)");
  EXPECT_THAT(ErrorAfterEdit("\"format_version\": 1", "\"format_version\": 2, \"new\": 1"),
              HasSubstr("upgrade"));
  EXPECT_THAT(ErrorAfterEdit("\"forest\"", "\"future\""), HasSubstr("no kind of model"));
  EXPECT_THAT(ErrorAfterEdit("\"value\": 0.5", "\"value\": 5"), HasSubstr("threshold"));
  EXPECT_THAT(ErrorAfterEdit("\"forest.bin\"", "\"../1/forest.bin\""), HasSubstr("outside"));
  EXPECT_THAT(ErrorAfterEdit("{", "["), HasSubstr("manifest.json"));
  Write("m/1/forest.bin", EncodeForestModel(Stump(kRealLeaf)).begin()->second);
  EXPECT_THAT(LoadError(), HasSubstr("forest.bin: its checksum"));
  fs::remove(Path("m/1/forest.bin"));
  EXPECT_THAT(LoadError(), HasSubstr("No such file"));
}

TEST_F(Registry, AReleaseThatScoresDifferentlyDoesNotLoadIt) {
  Must(Add());
  const auto misreading = [](std::string_view kind, const InputSpec& input, const ModelFiles&) {
    return DecodeModel(kind, input, EncodeForestModel(Stump(kRealLeaf)));
  };
  EXPECT_THAT(ErrorOf(LoadVersion(Path("m/1"), misreading)), HasSubstr("probe 0 scores"));
}

}  // namespace
}  // namespace rbserve
