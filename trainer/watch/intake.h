// Which frames are usable, and which of those a round trains on and is tried on.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "trainer/sets/frame_set.h"
#include "trainer/watch/ledger.h"

namespace rbserve {

// The frames whose examination met a fault, such as a lack of memory, and so has no verdict. Each
// is tried again at the next poll, and then after ever more polls.
class FrameRetries {
 public:
  // Counts as one poll.
  bool IsDue(const Arrival& frame);
  void NoteFault(const Arrival& frame);
  void Forget(const Arrival& frame) { waits_.erase(frame.identity); }

 private:
  struct Wait {
    int polls = 0;
    int left = 0;
  };
  std::map<std::string, Wait> waits_;
};

// Subtracts the `unknown` frames, newest first, until `most` are new, and gives each a role unless
// it meets a fault. One that is in `record`, the stable version's, is not new. Logs those that it
// leaves out, and returns how many they are.
size_t Examine(const std::vector<const Arrival*>& unknown, size_t most,
               const std::vector<uint64_t>& record, const FrameOptions& options, int threads,
               Ledger& ledger, FrameRetries& retries);

struct Round {
  std::vector<FrameFiles> training;
  std::vector<FrameFiles> held_out;
};

// Gives each new frame its role, and takes up to `most` in all: the new ones, and then the latest
// others. A quarter are held out, and no frame ever changes sides.
Round PlanRound(const std::vector<Arrival>& frames, size_t most, Ledger& ledger);

}  // namespace rbserve
