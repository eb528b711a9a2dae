// Holds the pages to the tree: their links, and the folders that may depend on each other.

#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "re2/re2.h"
#include "tests/support/files.h"

namespace rbserve {
namespace {

std::vector<std::string> Matches(std::string_view text, const RE2& pattern) {
  std::vector<std::string> all;
  for (std::string one; RE2::FindAndConsume(&text, pattern, &one);) all.push_back(one);
  return all;
}

std::vector<std::string> Anchors(const fs::path& page) {
  std::vector<std::string> anchors = Matches(Must(ReadFile(page)), "(?m)^#+ (.*)");
  for (std::string& heading : anchors) {
    RE2::GlobalReplace(&heading, R"([^\w -])", "");
    heading = absl::StrReplaceAll(absl::AsciiStrToLower(heading), {{" ", "-"}});
  }
  return anchors;
}

TEST(Pages, EveryLinkLeadsSomewhereAndTheReadmeListsEveryPage) {
  const fs::path readme = SOURCE_DIR "/README.md";
  std::vector<fs::path> pages = {readme, SOURCE_DIR "/CHANGELOG.md"};
  for (const fs::path& page : fs::directory_iterator(SOURCE_DIR "/docs")) {
    if (page.extension() != ".md") continue;
    pages.push_back(page);
    EXPECT_THAT(Must(ReadFile(readme)), HasSubstr("(docs/" + page.filename().string() + ") |"));
  }
  for (const fs::path& page : pages) {
    for (const std::string& link : Matches(Must(ReadFile(page)), R"(\]\(([^):]+)\))")) {
      const size_t hash = link.find('#');
      const fs::path target = hash == 0 ? page : page.parent_path() / link.substr(0, hash);
      ASSERT_TRUE(fs::exists(target)) << page << " links to " << link;
      if (hash == std::string::npos) continue;
      EXPECT_THAT(Anchors(target), testing::Contains(link.substr(hash + 1))) << page << link;
    }
  }
}

// From the architecture page. A row names only folders above it, so there can be no cycle, and a
// folder may use whatever those may.
std::map<std::string, std::set<std::string>> MayUse() {
  std::map<std::string, std::set<std::string>> may_use;
  std::map<std::string, std::string> by_name;
  const std::string page = Must(ReadFile(SOURCE_DIR "/docs/architecture.md"));
  for (const std::string& row : Matches(page, R"((?m)^\| `([a-z/]+/` \|.*)\|$)")) {
    const std::string folder = row.substr(0, row.find("/`"));
    std::set<std::string>& own = may_use[folder] = {folder};
    for (const std::string& name : Matches(row.substr(row.rfind('|')), "([a-z]+)")) {
      if (!by_name.contains(name)) throw std::runtime_error(name + " is not above that row");
      own.merge(std::set(may_use.at(by_name.at(name))));
    }
    by_name[fs::path(folder).filename()] = folder;
  }
  return may_use;
}

TEST(Pages, FoldersIncludeOnlyWhatTheArchitectureAllows) {
  const auto may_use = MayUse();
  const auto folder_of = [&](fs::path file) {
    if (file == "trainer/main.cc") return std::string("trainer/commands");
    if (*file.begin() == "rbserve") return std::string("proto");
    while (!file.empty() && !may_use.contains(file)) file = file.parent_path();
    return file.string();
  };
  size_t checked = 0;
  for (const std::string top : {"client", "common", "server", "trainer"}) {
    for (const fs::path& path : fs::recursive_directory_iterator(SOURCE_DIR "/" + top)) {
      if (path.extension() != ".cc" && path.extension() != ".h") continue;
      const fs::path file = path.lexically_relative(SOURCE_DIR);
      ASSERT_NE(folder_of(file), "") << file << " is in no folder of the table";
      for (const std::string& header :
           Matches(Must(ReadFile(path)),
                   R"re(#include "((?:client|common|rbserve|server|tests|trainer)/.*)")re")) {
        EXPECT_TRUE(may_use.at(folder_of(file)).contains(folder_of(header)))
            << file << ": " << header;
        ++checked;
      }
    }
  }
  EXPECT_GT(checked, 1000);
}

}  // namespace
}  // namespace rbserve
