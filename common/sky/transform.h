#pragma once

#include <span>
#include <vector>

#include "common/sky/polynomial.h"

namespace rbserve {

// One star in two frames.
struct StarPair {
  Position from;
  Position to;
  double weight = 1;
};

// From one frame's pixels to another's: a polynomial, which at order 1 is affine.
class Transform {
 public:
  // Least squares, at the order up to `highest_order` that best predicts each pair from the
  // others. Needs three pairs.
  static Transform Fit(const std::vector<StarPair>& pairs, int highest_order = kHighestOrder);

  Position operator()(Position at) const;

  // The same for `from` and the pixels to its right, one for each of `to`. Between every eighth it
  // goes straight.
  void MapRow(Position from, std::span<Position> to) const;

  int order() const { return order_; }
  // These describe its linear part.
  double Scale() const;
  bool IsMirrored() const;
  double RotationDegrees() const;  // Anticlockwise, after x is mirrored if it is.

 private:
  double Determinant() const;

  Box box_{{-1, -1}, {1, 1}};
  int order_ = 1;
  Terms x_{0, 1, 0};
  Terms y_{0, 0, 1};
};

}  // namespace rbserve
