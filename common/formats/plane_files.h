// Stamp files that are named for their planes, as brokers give an alert's three cutouts.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include "common/image/candidate.h"

namespace rbserve {

// The plane that a word of the file's name surely says, as in ZTF21abc_cutoutScience.fits.
std::optional<Plane> PlaneInName(const std::string& file);

// Finds the files whose paths differ only in that word, or in a folder that is such a word.
class PlaneFiles {
 public:
  using Group = std::array<std::string, kAllPlanes.size()>;  // By plane, and empty where absent.

  // For each file of the run, before any is looked up. Keeps only science and reference files.
  void Add(const std::string& file);
  // And then each again.
  void AddDifference(const std::string& file);
  bool empty() const { return groups_.empty(); }

  // Null unless `file` is in a group that has a difference and another plane.
  const Group* Find(const std::string& file) const;

 private:
  std::map<std::string, Group> groups_;
};

}  // namespace rbserve
