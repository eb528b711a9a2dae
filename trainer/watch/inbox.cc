#include "trainer/watch/inbox.h"

#include <sys/stat.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "common/base/files.h"
#include "common/base/folder_walk.h"
#include "common/base/status.h"
#include "common/formats/fits_images.h"
#include "re2/re2.h"

namespace rbserve {
namespace {

// The name of a FITS file without its endings, in lower case. Empty for any other, such as the
// a.fits.part of a download.
std::string Stem(const fs::path& file) {
  static const RE2 kFits(R"((?is)(.+?)\.(?:(?:fits?|fts)(?:\.(?:fz|gz|bz2|z))?|fz))", RE2::Latin1);
  std::string stem;
  RE2::FullMatch(file.filename().string(), kFits, &stem);
  return absl::AsciiStrToLower(stem);
}

struct Companion {
  const char* stem;
  std::string FrameFiles::* file;
  std::string FrameListOptions::* shared;
};
constexpr std::array kCompanions = {
    Companion{"reference", &FrameFiles::reference, &FrameListOptions::reference},
    Companion{"mask", &FrameFiles::mask, &FrameListOptions::mask},
    Companion{"reference_mask", &FrameFiles::reference_mask, &FrameListOptions::reference_mask}};

// By folder and stem.
using Companions = std::map<std::pair<fs::path, std::string>, std::vector<std::string>>;

// The nearest at or above the frame, and at the top the command line's comes first.
absl::StatusOr<FrameFiles> WithCompanions(const fs::path& frame, const fs::path& top,
                                          const Companions& found, const FrameListOptions& shared) {
  FrameFiles files{.science = frame};
  for (const Companion& companion : kCompanions) {
    std::string& name = files.*companion.file;
    for (fs::path folder = frame.parent_path(); name.empty(); folder = folder.parent_path()) {
      if (folder == top) name = shared.*companion.shared;
      if (const auto own = found.find({folder, companion.stem});
          name.empty() && own != found.end()) {
        if (own->second.size() > 1) {
          return Invalid(absl::StrJoin(own->second, " and "), " are rivals; remove all but one");
        }
        name = own->second[0];
      }
      if (folder == top) break;
    }
  }
  if (!files.reference.empty()) return files;
  return Invalid(frame.parent_path().string(),
                 ": its frames have no reference; put reference.fits there, or give --reference");
}

int64_t Nanoseconds(const timespec& time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }

}  // namespace

Inbox::Inbox(const fs::path& folder, FrameListOptions shared)
    // Without any slashes at its end, as the parents of its files are.
    : folder_((folder / "x").parent_path()), shared_(std::move(shared)) {}

Inbox::States Inbox::StatesOfFiles(std::set<std::string>& faults) const {
  States states;
  const auto add = [&](const std::string& name, const fs::path& path) {
    struct stat info{};
    if (stat(path.c_str(), &info) != 0) {
      faults.emplace(absl::ErrnoToStatus(errno, name).message());
      // A broken link is still a field's reference, and no other may stand in for it.
      states[name] = {.broken = true};
    } else {
      states[name] = {{info.st_dev, info.st_ino},
                      info.st_size,
                      Nanoseconds(info.st_mtim),
                      Nanoseconds(info.st_ctim)};
    }
  };
  WalkFiles(folder_, [&](const std::string& name, const absl::Status& status) {
    if (!status.ok()) {
      // Every new volume has one, which only root can read.
      if (!name.ends_with("/lost+found")) faults.emplace(status.message());
    } else if (name == folder_) {
      faults.insert(name + ": the folder is gone");
    } else if (!Stem(name).empty()) {
      add(name, name);
    }
  });
  for (const Companion& companion : kCompanions) {
    const std::string& name = shared_.*companion.shared;
    if (!name.empty()) add(name, FitsName::Parse(name).path);
  }
  return states;
}

Inbox::Listing Inbox::Look() {
  Listing listing;
  const States before = std::exchange(last_, StatesOfFiles(listing.faults));
  std::set<std::pair<uint64_t, uint64_t>> not_frames;
  for (const Companion& companion : kCompanions) {
    const auto given = last_.find(shared_.*companion.shared);
    if (given != last_.end()) not_frames.insert(given->second.device_and_inode);
  }
  Companions companions;
  std::vector<std::string> frames;
  for (const auto& [name, state] : last_) {
    if (const std::string stem = Stem(name);
        std::ranges::count(kCompanions, stem, &Companion::stem) > 0) {
      companions[{fs::path(name).parent_path(), stem}].push_back(name);
    } else if (!state.broken && !not_frames.contains(state.device_and_inode)) {
      frames.push_back(name);
    }
  }

  for (const std::string& name : frames) {
    const State& state = last_.at(name);
    Arrival frame{.modified = state.modified,
                  .identity = absl::StrCat(name.substr(folder_.string().size()), " ", state.size,
                                           " ", state.modified)};
    const absl::StatusOr<FrameFiles> files = WithCompanions(name, folder_, companions, shared_);
    if (!files.ok()) listing.faults.emplace(files.status().message());
    frame.files = files.value_or(FrameFiles());
    bool lacking = !files.ok();
    bool settled = true;
    for (const std::string& file : InputNames({}, {frame.files})) {
      if (file.empty()) continue;
      const State& now = last_.at(file);
      lacking |= now.broken;
      settled &= before.contains(file) && before.at(file) == now;
      absl::StrAppend(&frame.circumstances, " ", now.changed);
    }
    listing.lacking += lacking;
    settled &= !lacking;
    if (settled) {
      listing.ready.push_back(std::move(frame));
    } else {
      listing.waiting.push_back(frame.identity);
    }
  }
  std::ranges::sort(listing.ready, std::greater(),
                    [](const Arrival& one) { return std::tie(one.modified, one.identity); });
  return listing;
}

}  // namespace rbserve
