#pragma once

#include <array>
#include <cstdint>
#include <fstream>
#include <map>
#include <mutex>
#include <queue>

#include "absl/functional/function_ref.h"
#include "common/base/files.h"
#include "common/base/staging.h"
#include "trainer/sets/set_index.h"

namespace rbserve {

struct SetOptions {
  std::string out;
  bool overwrite = false;
  int stamp_size = 29;
  size_t max_per_class = 400'000;
};

// Counts by class.
struct Tally {
  size_t real = 0;
  size_t bogus = 0;
};

// Gathers rows before their number is known. Stamps wait in a hidden file beside the output, which
// never holds more than `max_per_class` of a class. Safe to call from many threads.
class SetBuilder {
 public:
  struct Entry {
    SetRow row;
    // Rows are stored by `part`, and then in the order that they came.
    size_t part = 0;
    // A random number. Where rows must go, those with the highest do.
    uint64_t lot = 0;
    float fwhm = kMissing;  // Of a real source.
  };

  // Refuses an output that is one of `inputs`.
  static absl::StatusOr<std::unique_ptr<SetBuilder>> Create(const SetOptions& options,
                                                            const std::vector<std::string>& inputs);

  // Numbers may have gaps. A group without rows is not stored.
  void NameGroup(int number, SetGroup group);

  // Calls `cut` only for a row that may stay. Every row has the planes of the first.
  // A failure to write comes back from Commit.
  void Add(Entry entry, absl::FunctionRef<Candidate()> cut);

  // All that Add was given.
  Tally offered();

  enum class Classes { kAsTheyCame, kBalanced };
  // Writes the set, and warns if its stamps are too small for its sources. Returns what it holds.
  absl::StatusOr<Tally> Commit(Classes classes);

 private:
  struct Kept {
    bool operator<(const Kept& other) const { return entry.lot < other.entry.lot; }

    Entry entry;
    size_t arrival = 0;
    size_t slot = 0;
  };

  explicit SetBuilder(const SetOptions& options);
  size_t SlotBytes() const;
  void WarnOfSmallStamps(const std::vector<Kept>& rows) const;

  SetOptions options_;
  Staging staging_;
  std::mutex mutex_;
  std::fstream spool_;
  absl::Status status_;
  std::vector<Plane> planes_;
  std::map<int, SetGroup> groups_;
  std::array<std::priority_queue<Kept>, 2> kept_;  // Bogus, and then real.
  Tally offered_;
};

}  // namespace rbserve
