#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "common/image/image.h"

namespace rbserve {

enum class Plane { kScience, kReference, kDifference };

inline constexpr std::array kAllPlanes = {Plane::kScience, Plane::kReference, Plane::kDifference};

std::string_view PlaneName(Plane plane);
std::vector<std::string> PlaneNames(const std::vector<Plane>& planes);

// Refuses an unknown or a repeated name.
absl::StatusOr<std::vector<Plane>> ParsePlanes(const std::vector<std::string>& names);

// One detection's raw stamps.
struct Candidate {
  Image& operator[](Plane plane) { return stamps[static_cast<int>(plane)]; }
  const Image& operator[](Plane plane) const { return stamps[static_cast<int>(plane)]; }

  // Those that it has.
  std::vector<Plane> planes() const;

  std::array<Image, kAllPlanes.size()> stamps;  // Empty where absent.
  std::optional<Position> position;             // In the stamps; their middle if absent.
  bool difference_is_dip = false;
};

}  // namespace rbserve
