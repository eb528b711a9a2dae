#include "common/base/folder_walk.h"

#include "tests/support/files.h"

namespace rbserve {
namespace {

class Walking : public FileTest {
 protected:
  std::vector<std::string> Names(const std::string& folder, size_t at_once) {
    std::vector<std::string> names;
    WalkFiles(
        Path(folder),
        [&](const std::string& name, const absl::Status& status) {
          names.push_back(status.ok() ? name.substr(Path("").size()) : ErrorOf(status));
        },
        at_once);
    return names;
  }
};

TEST_F(Walking, GivesEachFileOnceInOrderHoweverFewNamesItHolds) {
  for (const char* name : {"n/e", "n/a", "n/c/2", "n/c/1", "n/.DS_Store", "n/.git/x", "n/d", "n/b"})
    Write(name, "x");
  fs::create_directory_symlink("..", Path("n/c/loop"));
  for (const size_t at_once : {1, 2, 5, 100}) {
    EXPECT_THAT(Names("n", at_once), ElementsAre("n/a", "n/b", "n/c/1", "n/c/2", "n/d", "n/e"));
  }
}

TEST_F(Walking, AnEmptyFolderIsAnErrorAndAFileIsItself) {
  Write("empty/.hidden", "x");
  EXPECT_THAT(Names("empty", 9), ElementsAre(HasSubstr("holds no files")));
  EXPECT_THAT(Names("empty/.hidden", 9), ElementsAre("empty/.hidden"));
}

}  // namespace
}  // namespace rbserve
