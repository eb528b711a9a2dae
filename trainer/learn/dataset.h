#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "trainer/sets/set_reader.h"

namespace rbserve {

using RowList = std::vector<uint32_t>;

// Training sets, one after another. A frame that is in several is one group, and a detection that
// is in several is one row.
// Safe to call from many threads.
class Dataset {
 public:
  // Refuses sets whose planes differ.
  static absl::StatusOr<Dataset> Open(const std::vector<std::string>& paths);

  // Its size is that of the smallest stamps.
  const SetIndex& index() const { return index_; }
  const std::vector<std::shared_ptr<const SetReader>>& sets() const { return sets_; }

  // Just `rows`, numbered anew.
  Dataset Subset(const RowList& rows) const;
  // Keeps the rows that a model has already seen out of the threshold and the figures.
  void MarkLearnt(const std::vector<bool>& seen);

  RowList AllRows() const;
  absl::StatusOr<Candidate> Read(size_t row) const;
  const SetReader* SetOf(size_t row) const { return sources_[row].first; }

 private:
  std::vector<std::shared_ptr<const SetReader>> sets_;
  std::vector<std::pair<const SetReader*, size_t>> sources_;  // Of each row.
  SetIndex index_;
};

}  // namespace rbserve
