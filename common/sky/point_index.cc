#include "common/sky/point_index.h"

#include <algorithm>
#include <nanoflann.hpp>

namespace rbserve {
namespace {

// The methods' names are nanoflann's.
struct Cloud {
  size_t kdtree_get_point_count() const { return points.size(); }
  double kdtree_get_pt(size_t i, size_t axis) const {
    return axis == 0 ? points[i].x : points[i].y;
  }
  bool kdtree_get_bbox(auto& /*box*/) const { return false; }

  std::vector<Position> points;
};

}  // namespace

struct PointIndex::Tree {
  explicit Tree(std::vector<Position> points) : cloud{std::move(points)}, index(2, cloud) {}

  Cloud cloud;
  nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<double, Cloud, double, size_t>,
                                      Cloud, 2, size_t>
      index;
};

PointIndex::PointIndex(std::vector<Position> points)
    : tree_(std::make_shared<Tree>(std::move(points))) {}

const std::vector<Position>& PointIndex::points() const { return tree_->cloud.points; }

std::vector<size_t> PointIndex::Nearest(Position at, size_t count) const {
  if (count == 0) return {};
  std::vector<size_t> found(count);
  std::vector<double> distances(count);
  const std::array query = {at.x, at.y};
  found.resize(tree_->index.knnSearch(query.data(), count, found.data(), distances.data()));
  return found;
}

std::optional<size_t> PointIndex::NearestWithin(Position at, double radius) const {
  size_t found = 0;
  double distance2 = 0;
  const std::array query = {at.x, at.y};
  if (tree_->index.knnSearch(query.data(), 1, &found, &distance2) == 0) return std::nullopt;
  return distance2 <= radius * radius ? std::optional(found) : std::nullopt;
}

std::vector<size_t> PointIndex::AllWithin(Position at, double radius) const {
  std::vector<nanoflann::ResultItem<size_t, double>> items;
  const std::array query = {at.x, at.y};
  tree_->index.radiusSearch(query.data(), radius * radius, items);
  std::vector<size_t> found(items.size());
  std::ranges::transform(items, found.begin(), [](const auto& item) { return item.first; });
  return found;
}

}  // namespace rbserve
