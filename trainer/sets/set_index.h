// Everything in a training set but its pixels. docs/formats.md describes the file.
#pragma once

#include <string>
#include <vector>

#include "common/image/candidate.h"
#include "common/sky/star_pattern.h"

namespace rbserve {

inline constexpr int kSetFormatVersion = 1;

// Rows that must stay on one side of a split, such as those from one frame.
struct SetGroup {
  std::string name;
  StarPattern pattern;  // Tells which groups show the same sky. May be empty.
  std::string field;    // As the user named it. May be empty.
};

inline constexpr const char* kUnmaskedOrigin = "unmasked difference";

inline constexpr const char* kMarginalOrigin = "marginal difference";

struct SetRow {
  // Such a row is no sample of what a model will be given, so it must not set the threshold.
  bool OnlyTrains() const {
    return already_learnt || origin == kUnmaskedOrigin || origin == kMarginalOrigin;
  }

  bool real = false;
  int group = 0;      // An index into the groups.
  Position position;  // In the group's frame.
  float snr = kMissing;
  float magnitude = kMissing;
  std::string origin;           // Where the stamp came from, such as "science" or "difference".
  bool already_learnt = false;  // By the model that training starts from. Not stored.
};

struct SetIndex {
  std::vector<Plane> planes;
  int size = 0;
  std::vector<SetGroup> groups;
  std::vector<SetRow> rows;
};

}  // namespace rbserve
