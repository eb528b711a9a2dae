#include "common/image/candidate.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "common/base/status.h"

namespace rbserve {

std::string_view PlaneName(Plane plane) {
  constexpr std::array<std::string_view, 3> kNames = {"science", "reference", "difference"};
  return kNames[static_cast<int>(plane)];
}

std::vector<std::string> PlaneNames(const std::vector<Plane>& planes) {
  std::vector<std::string> names;
  names.reserve(planes.size());
  for (const Plane plane : planes) names.emplace_back(PlaneName(plane));
  return names;
}

absl::StatusOr<std::vector<Plane>> ParsePlanes(const std::vector<std::string>& names) {
  std::vector<Plane> planes;
  for (const std::string& name : names) {
    const auto plane = std::ranges::find(
        kAllPlanes, absl::AsciiStrToLower(absl::StripAsciiWhitespace(name)), PlaneName);
    if (plane == kAllPlanes.end()) {
      return Invalid("\"", name, "\" is not a plane; they are science, reference and difference");
    }
    if (std::ranges::count(planes, *plane) > 0) return Invalid(name, " is named twice");
    planes.push_back(*plane);
  }
  return planes;
}

std::vector<Plane> Candidate::planes() const {
  std::vector<Plane> present;
  for (const Plane plane : kAllPlanes) {
    if (!(*this)[plane].empty()) present.push_back(plane);
  }
  return present;
}

}  // namespace rbserve
