#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "common/image/image.h"

namespace rbserve {

// The smallest rectangle around some positions.
struct Box {
  static Box Around(const std::vector<Position>& points) {
    Box box;
    for (const Position at : points) {
      box.low = {std::min(box.low.x, at.x), std::min(box.low.y, at.y)};
      box.high = {std::max(box.high.x, at.x), std::max(box.high.y, at.y)};
    }
    return box;
  }

  double width() const { return std::max(high.x - low.x, 1.0); }
  double height() const { return std::max(high.y - low.y, 1.0); }
  Position centre() const { return {(low.x + high.x) / 2, (low.y + high.y) / 2}; }
  bool Contains(Position at) const {
    return at.x >= low.x && at.x <= high.x && at.y >= low.y && at.y <= high.y;
  }

  Position low{HUGE_VAL, HUGE_VAL};
  Position high{-HUGE_VAL, -HUGE_VAL};
};

inline constexpr int kHighestOrder = 5;

constexpr int CountTerms(int order) { return (order + 1) * (order + 2) / 2; }

using Terms = std::array<double, CountTerms(kHighestOrder)>;

// 1, x, y, x², xy, y² and so on, where x and y run from -1 to 1 over `box`. Curvature stops a
// little outside it, so that a fit cannot fold back where it had no stars.
inline Terms PolynomialTerms(const Box& box, int order, Position at) {
  constexpr double kReach = 1.3;
  const double x = 2 * (at.x - box.centre().x) / box.width();
  const double y = 2 * (at.y - box.centre().y) / box.height();
  Terms terms{1, std::clamp(x, -kReach, kReach), std::clamp(y, -kReach, kReach)};
  for (int degree = 2; degree <= order; ++degree) {
    const int first = CountTerms(degree - 1);
    for (int i = 0; i < degree; ++i) terms[first + i] = terms[first - degree + i] * terms[1];
    terms[first + degree] = terms[first - 1] * terms[2];
  }
  terms[1] = x;
  terms[2] = y;
  return terms;
}

}  // namespace rbserve
