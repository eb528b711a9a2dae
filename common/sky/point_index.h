#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "common/image/image.h"

namespace rbserve {

// Finds positions near a position. Results are indices into `points`, nearest first.
// Safe to call from many threads.
class PointIndex {
 public:
  explicit PointIndex(std::vector<Position> points);

  const std::vector<Position>& points() const;

  std::vector<size_t> Nearest(Position at, size_t count) const;
  std::optional<size_t> NearestWithin(Position at, double radius) const;
  std::vector<size_t> AllWithin(Position at, double radius) const;

 private:
  struct Tree;
  std::shared_ptr<const Tree> tree_;
};

}  // namespace rbserve
