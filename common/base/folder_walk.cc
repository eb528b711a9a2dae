#include "common/base/folder_walk.h"

#include <algorithm>
#include <set>
#include <vector>

#include "common/base/files.h"
#include "common/base/status.h"

namespace rbserve {
namespace {

// The first `count` names that come after `last`.
absl::StatusOr<std::set<std::string>> NextNames(const fs::path& folder, const std::string& last,
                                                size_t count) {
  std::set<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    std::string name = entry->path().filename();
    if (name.starts_with('.') || name <= last) continue;
    if (names.size() == count && name > *names.rbegin()) continue;
    names.insert(std::move(name));
    if (names.size() > count) names.erase(std::prev(names.end()));
  }
  if (error) return absl::ErrnoToStatus(error.value(), folder.string());
  return names;
}

class Walk {
 public:
  Walk(FileVisitor visit, size_t names_at_once) : visit_(visit), names_at_once_(names_at_once) {}

  void Enter(const fs::path& path) {
    std::error_code ignored;
    if (!fs::is_directory(path, ignored)) return Visit(path, absl::OkStatus());
    fs::path identity = fs::canonical(path, ignored);
    if (std::ranges::count(open_, identity) > 0) return;  // A link back to where we are.
    open_.push_back(std::move(identity));
    if (const absl::Status status = EnterAll(path); !status.ok()) Visit(path, status);
    open_.pop_back();
  }

  bool found_any() const { return found_any_; }

 private:
  absl::Status EnterAll(const fs::path& folder) {
    for (std::string last;;) {
      RB_ASSIGN_OR_RETURN(const auto names, NextNames(folder, last, names_at_once_));
      for (const std::string& name : names) Enter(folder / name);
      if (names.size() < names_at_once_) return absl::OkStatus();
      last = *names.rbegin();
    }
  }

  void Visit(const std::string& name, const absl::Status& status) {
    found_any_ = true;
    visit_(name, status);
  }

  FileVisitor visit_;
  size_t names_at_once_;
  std::vector<fs::path> open_;
  bool found_any_ = false;
};

}  // namespace

absl::StatusOr<std::vector<std::string>> ListFolder(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  if (error) return absl::ErrnoToStatus(error.value(), folder.string());
  return names;
}

void WalkFiles(const std::string& name, FileVisitor visit, size_t names_at_once) {
  Walk walk(visit, names_at_once);
  walk.Enter(name);
  if (!walk.found_any()) visit(name, Invalid(name, ": the folder holds no files"));
}

}  // namespace rbserve
