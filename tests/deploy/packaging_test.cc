// The images' files in a chroot, and the package's recipe.

#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "re2/re2.h"
#include "tests/support/programs.h"

namespace rbserve {
namespace {

class Images : public ProgramTest {
 protected:
  void SetUp() override {
#ifdef __SANITIZE_ADDRESS__
    GTEST_SKIP() << "an image has no sanitizer's runtime";
#endif
    if (Run("unshare --map-root-user --mount true").status != 0) {
      GTEST_SKIP() << "this machine allows no user namespaces";
    }
    // As a container has it: a read-only root, the stage's own ENV, and a user who is not root.
    Write("enter", R"sh(
      root=$1; shift
      mount --bind $root $root
      for folder in proc dev; do mount --rbind /$folder $root/$folder; done
      mount --bind data $root/data
      mount -o remount,ro,bind $root
      exec env -i $(sed -n "/ AS $root$/,/^ENTRYPOINT/s/^ENV //p" ')sh" SOURCE_DIR
                   R"sh(/Dockerfile') \
        "$(type -P unshare)" --map-user=10001 --root=$root --wd=/data "$@")sh");
  }

  // Returns what starts a command in it.
  std::string Build(const std::string& stage) const {
    MustRun(absl::StrCat("'" SOURCE_DIR "/packaging/image' ", stage, " ", stage,
                         " '" BIN_DIR "/..'; mkdir -p data ", stage, "/{proc,dev,data}"));
    return "unshare --map-root-user --mount bash -e enter " + stage + " ";
  }
};

TEST_F(Images, TheTrainersModelsAndEveryOtherKindServeFromTheServers) {
  const std::string trainer = Build("trainer");
  const std::string server = Build("server");
  EXPECT_EQ(MustRun("ls server/opt/rbserve/bin; find server -name '*opencv*' -o -name sh"),
            "rb-server\n");
  MustRun(trainer + "rb-trainer simulate --out sky --size 256 --count 2; " + trainer +
          "rb-trainer inject --science sky/science/000{1,2}.fits --reference sky/reference.fits "
          "--out set.fits; " +
          trainer +
          "rb-trainer train set.fits --from generic --epochs 1 --registry registry --name mine");
  MustRun("for kind in networks onnx; do cp -r '" SOURCE_DIR
          "'/tests/fixtures/format-1-$kind/registry/tiny data/registry/$kind; done");

  StartServer(server + "rb-server --registry registry");
  for (const std::string model : {"networks", "onnx"}) {
    EXPECT_EQ(Client("load --seconds 0.1 --model " + model).status, 0) << this->server().Log();
  }
  EXPECT_THAT(MustRun(trainer +
                      "rb-client scan --model mine --science sky/science/0001.fits "
                      "--reference sky/reference.fits --server " +
                      address()),
              HasSubstr(",mine,1,"));
  Process built_in(Path(""), "exec " + server + "rb-server --listen 127.0.0.1:0");
  MustRun("rb-client load --seconds 0.1 --model generic --server " +
          built_in.AwaitLine("listening on "));
}

std::set<std::string> Pins(const std::string& file) {
  std::set<std::string> pins;
  const std::string text = Must(ReadFile(SOURCE_DIR "/" + file));
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    std::string pin;
    // rattler-build wants spaces around a version that has a build.
    if (RE2::FullMatch(line, R"( +- ([\w-]+[= ]\d.*))", &pin))
      pins.insert(absl::StrReplaceAll(pin, {{" ==", "="}, {" ", "="}}));
  }
  return pins;
}

TEST(Recipe, HasTheVersionsThatAreTested) {
  EXPECT_GT(Pins("packaging/recipe.yaml").size(), 25);
  EXPECT_THAT(Pins("packaging/recipe.yaml"), testing::IsSubsetOf(Pins("environment.yml")));
  EXPECT_THAT(Must(ReadFile(SOURCE_DIR "/packaging/recipe.yaml")),
              HasSubstr("version: " VERSION "\n"));
  EXPECT_THAT(Must(ReadFile(SOURCE_DIR "/CHANGELOG.md")),
              StartsWith("# Changelog\n\n## " VERSION "\n"));
}

}  // namespace
}  // namespace rbserve
