// The networks that score stamps. Stored models name them, so one that is released never changes.
#pragma once

#include <cmath>
#include <optional>
#include <string>

#include "common/model/network/graph.h"

namespace rbserve {

inline constexpr int kMaxPictureSide = 512;

// The layer that gives the log odds, and the first of a backbone's head.
inline constexpr const char* kOutputLayer = "output";
inline constexpr const char* kHiddenLayer = "hidden";

struct Architecture {
  std::string name;      // "cnn", "generic", "ann" or a backbone's.
  int picture_side = 0;  // What a backbone's stamps are resized to.
};

// Absent for an unknown name.
std::optional<Graph> BuildGraph(const Architecture& architecture, Shape stamp);

inline double Probability(double log_odds) { return 1 / (1 + std::exp(-log_odds)); }

}  // namespace rbserve
