// Runs the shell blocks of the README and the tutorial as they stand.

#include "absl/strings/str_replace.h"
#include "re2/re2.h"
#include "tests/support/programs.h"
#include "tests/support/stamp_sets.h"

namespace rbserve {
namespace {

// What runs until it is stopped must return here, and no test may take the default port.
constexpr const char* kPrelude = R"sh(
  set -e
  stop() { if [[ -n $server ]]; then kill $server; wait $server; fi; }
  trap stop EXIT
  rb-server() {
    stop; : >server.log
    "$(type -P rb-server)" "$@" --listen 127.0.0.1:0 2>>server.log & server=$!
    until address=$(sed -n 's/.*] listening on //p' server.log); [[ -n $address ]]; do
      kill -0 $server; sleep 0.05
    done
  }
  rb-client() { command rb-client "$@" --server $address; }
  rb-trainer() {
    if [[ $1 == watch ]]; then set -- "$@" --once --poll 0.01; fi
    command rb-trainer "$@"
  }
  tools/dev() { "$source/tools/dev" --help | grep -q "^  $1 "; }
)sh";

class Manual : public ProgramTest {
 protected:
  static std::vector<std::string> Blocks(const std::string& page, const std::string& language) {
    const std::string text = Must(ReadFile(SOURCE_DIR "/" + page));
    std::vector<std::string> blocks;
    std::string_view rest = text;
    for (std::string block;
         RE2::FindAndConsume(&rest, "(?s)```" + language + "\n(.*?)```", &block);) {
      blocks.push_back(block);
    }
    return blocks;
  }

  // The reader does `by_hand` in place of comments that start so.
  std::string Follow(const std::vector<std::string>& blocks,
                     std::map<std::string, std::string> by_hand = {}) const {
    by_hand.insert({{" &\n", "\n"}, {"127.0.0.1:50051", "$address"}});
    std::string script = "source='" SOURCE_DIR "'\n" + std::string(kPrelude);
    for (const std::string& block : blocks) script += absl::StrReplaceAll(block, by_hand);
    return MustRun(script);
  }

  void WriteFrames() const {
    MustRun(R"(
      rb-trainer simulate --out . --size 160 --count 1 --transients 2
      cp science/0001.fits tonight.fits; cp -r science incoming)");
  }
};

TEST_F(Manual, TheReadmesCommandsRun) {
  WriteFrames();
  MustRun("mkdir alerts");
  WriteStampSet(Path("alerts/a.fits"), {.groups = 1});
  fs::create_directory_symlink(SOURCE_DIR "/docs", Path("docs"));
  EXPECT_THAT(Follow(Blocks("README.md", "sh")),
              AllOf(HasSubstr(",real,generic,1,"), HasSubstr("published         mine@1"),
                    HasSubstr("rbserve.v1.Scorer"), HasSubstr("\"prediction\"")));
}

TEST_F(Manual, TheReadmesFirstScoreIsWhatTheSaaoEventGets) {
  SKIP_WITHOUT_SAMPLES();
  fs::create_symlink(Sample("saao/event.fits.fz"), Path("tonight.fits"));
  fs::create_symlink(Sample("saao/reference.fits.fz"), Path("reference.fits"));
  const Row printed = ParseCsv(Follow({Blocks("README.md", "sh").at(0)})).at(0);
  const Row shown = ParseCsv(Blocks("README.md", "csv").at(0)).at(0);
  EXPECT_EQ(printed.at("verdict"), shown.at("verdict"));
  for (const char* column : {"score", "x", "y"}) {
    EXPECT_NEAR(std::stod(printed.at(column)), std::stod(shown.at(column)), 0.02) << column;
  }
}

TEST_F(Manual, TheTutorialsCommandsRun) {
  WriteFrames();
  MustRun("mkdir night");
  WriteStampSet(Path("night/a.fits"), {.groups = 6});
  WriteStampSet(Path("labelled.fits"), {.groups = 6, .seed = 2});
  const std::string out = Follow(
      Blocks("docs/your-telescope.md", "sh"),
      {{"# Add a column", "sed -i '1s/$/,label/; 2~2s/$/,real/; 3~2s/$/,bogus/' picked.csv #"}});
  EXPECT_THAT(out, AllOf(HasSubstr("mine@1"), HasSubstr(",mine,1,"), HasSubstr("mine@2"),
                         HasSubstr("published         generic@1")));
}

}  // namespace
}  // namespace rbserve
