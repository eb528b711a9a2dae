// Works a row at a time, and keeps only the pixels above the threshold. Labelling the whole frame
// would take three more frames' worth of memory, and most of detection's time.
#include "common/sky/islands.h"

#include <algorithm>
#include <array>

#include "common/base/vectorised.h"

namespace rbserve {
namespace {

// The pixels that are above the threshold once smoothed.
RB_VECTORISED std::vector<Pixel> PixelsAbove(const Image& signal, float threshold) {
  const int width = signal.width();
  std::vector<float> padded(width + 2);
  const auto smooth_along = [&](int y, std::vector<float>& out) {
    if (y == signal.height()) return void(std::ranges::fill(out, 0));
    std::transform(signal.Row(y), signal.Row(y) + width, &padded[1],
                   [](float pixel) { return ZeroIfMissing(pixel); });
    for (int x = 0; x < width; ++x) out[x] = (padded[x] + padded[x + 2]) / 4 + padded[x + 1] / 2;
  };
  std::array<std::vector<float>, 3> rows;
  rows.fill(std::vector<float>(width));
  smooth_along(0, rows[2]);
  constexpr int kStretch = 32;
  std::vector<float> smooth(width + kStretch);
  std::vector<Pixel> pixels;
  for (int y = 0; y < signal.height(); ++y) {
    std::ranges::rotate(rows, rows.begin() + 1);
    smooth_along(y + 1, rows[2]);
    for (int x = 0; x < width; ++x) smooth[x] = (rows[0][x] + rows[2][x]) / 4 + rows[1][x] / 2;
    // Nearly every stretch is empty, which a loop with no branch finds faster.
    for (int first = 0; first < width; first += kStretch) {
      int any = 0;
      for (int i = 0; i < kStretch; ++i) any |= smooth[first + i] > threshold;
      for (int x = first; any != 0 && x < std::min(first + kStretch, width); ++x) {
        if (smooth[x] > threshold && !std::isnan(signal(x, y))) pixels.push_back({x, y, smooth[x]});
      }
    }
  }
  return pixels;
}

// For each of `pixels`, which are in the frame's order, the first that it is connected to.
std::vector<int> FirstOfEach(const std::vector<Pixel>& pixels) {
  std::vector<int> first(pixels.size());
  const auto root = [&](int i) {
    while (first[i] != i) i = first[i] = first[first[i]];
    return i;
  };
  const auto place = [&](int i) { return std::pair(pixels[i].y, pixels[i].x); };
  for (int i = 0, below = 0; i < std::ssize(pixels); ++i) {
    const auto [y, x] = place(i);
    first[i] = i > 0 && place(i - 1) == std::pair(y, x - 1) ? first[i - 1] : i;
    while (place(below) < std::pair(y - 1, x - 1)) ++below;
    for (int other = below; place(other) <= std::pair(y - 1, x + 1); ++other) {
      const int a = root(i);
      const int b = root(other);
      first[std::max(a, b)] = std::min(a, b);
    }
  }
  for (int& earlier : first) earlier = first[earlier];
  return first;
}

}  // namespace

std::vector<std::vector<Pixel>> FindIslands(const Image& signal, float threshold, int min_area) {
  const std::vector<Pixel> pixels = PixelsAbove(signal, threshold);
  const std::vector<int> first = FirstOfEach(pixels);
  std::vector<int> area(pixels.size());
  for (const int i : first) ++area[i];
  std::vector<int> island_of(pixels.size());
  std::vector<std::vector<Pixel>> islands;
  for (int i = 0; i < std::ssize(pixels); ++i) {
    if (area[first[i]] < min_area) continue;
    if (first[i] == i) {
      island_of[i] = islands.size();
      islands.emplace_back().reserve(area[i]);
    }
    islands[island_of[first[i]]].push_back(pixels[i]);
  }
  return islands;
}

}  // namespace rbserve
