#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

namespace rbserve {

// The indices of `items`, from the frame's first row to its last. Measuring in this order keeps the
// pixels in the cache.
template <typename Item, typename RowOf>
std::vector<size_t> InRowOrder(const std::vector<Item>& items, RowOf row_of) {
  std::vector<double> rows(items.size());
  std::ranges::transform(items, rows.begin(), row_of);
  std::vector<size_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) { return rows[i]; });
  return order;
}

}  // namespace rbserve
