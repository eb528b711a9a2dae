#pragma once

#include <array>
#include <cstddef>

namespace rbserve {

// Score calls and ScoreBatch calls wait apart, so that neither kind can crowd out the other.
enum class Lane { kSingle, kBatch };

inline constexpr std::array kLanes = {Lane::kSingle, Lane::kBatch};

constexpr Lane Other(Lane lane) { return lane == Lane::kSingle ? Lane::kBatch : Lane::kSingle; }
constexpr const char* MethodName(Lane lane) {
  return lane == Lane::kSingle ? "Score" : "ScoreBatch";
}

// A call gives way to the next in its lane after this many seconds of work.
inline constexpr double kTurnSeconds = 0.1;

template <typename T>
struct PerLane {
  T& operator[](Lane lane) { return values[static_cast<size_t>(lane)]; }
  const T& operator[](Lane lane) const { return values[static_cast<size_t>(lane)]; }

  std::array<T, kLanes.size()> values{};
};

}  // namespace rbserve
