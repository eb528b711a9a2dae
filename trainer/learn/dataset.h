#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "trainer/sets/set_reader.h"

namespace rbserve {

using RowList = std::vector<uint32_t>;

// Training sets, one after another. Groups of the same name are one group.
// Safe to call from many threads.
class Dataset {
 public:
  // Refuses sets whose planes differ.
  static absl::StatusOr<Dataset> Open(const std::vector<std::string>& paths);

  // Its size is that of the smallest stamps.
  const SetIndex& index() const { return index_; }
  const std::vector<std::unique_ptr<SetReader>>& sets() const { return sets_; }

  absl::StatusOr<Candidate> Read(size_t row) const;

 private:
  std::vector<std::unique_ptr<SetReader>> sets_;
  std::vector<size_t> first_rows_;
  SetIndex index_;
};

}  // namespace rbserve
