// The folder that frames arrive in: which are whole, and which reference each one has.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "common/frames/frame_list.h"

namespace rbserve {

struct Arrival {
  FrameFiles files;
  int64_t modified = 0;  // In nanoseconds.
  // Its name within the folder, its size and its time.
  std::string identity;
  // Changes with anything that may make it usable: its permissions, its reference or its masks.
  std::string circumstances;
};

class Inbox {
 public:
  // `shared` has the reference and the masks for frames whose own folder has none.
  Inbox(const std::filesystem::path& folder, FrameListOptions shared);

  struct Listing {
    // Those that are as they were at the last look, as are the files that they need. Newest first.
    std::vector<Arrival> ready;
    std::vector<std::string> waiting;  // The identities of the others.
    size_t lacking = 0;                // Those of them whose reference or mask is not there.
    // Why some cannot be read, or will go on waiting.
    std::set<std::string> faults;
  };
  Listing Look();

 private:
  struct State {
    bool operator==(const State&) const = default;

    std::pair<uint64_t, uint64_t> device_and_inode;
    int64_t size = 0;
    int64_t modified = 0;
    int64_t changed = 0;
    bool broken = false;
  };
  using States = std::map<std::string, State>;

  // Where a file cannot be read, says so in `faults`.
  States StatesOfFiles(std::set<std::string>& faults) const;

  std::filesystem::path folder_;
  FrameListOptions shared_;
  States last_;
};

}  // namespace rbserve
