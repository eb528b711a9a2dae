#include "common/sky/background.h"

#include <algorithm>
#include <span>
#include <vector>

#include "common/base/statistics.h"
#include "common/base/status.h"
#include "common/image/missing.h"
#include "hwy/contrib/sort/vqsort.h"

namespace rbserve {
namespace {

constexpr int kCellSide = 64;

struct Cell {
  float level = kMissing;
  float sigma = kMissing;
};

struct Moments {
  double sum = 0;
  double squares = 0;
};

// Clips at 3 sigma around the median until nothing more goes. `totals` is scratch.
Cell MeasureCell(std::vector<float>& pixels, std::vector<Moments>& totals) {
  hwy::VQSort(pixels.data(), pixels.size(), hwy::SortAscending());
  // Running totals from the middle outwards, so that no outlier is added and then taken away.
  const size_t middle = pixels.size() / 2;
  const double pivot = pixels[middle];
  totals.resize(pixels.size() + 1);
  Moments up = totals[middle] = {};
  Moments down;
  for (size_t i = 0; middle + i < pixels.size(); ++i) {
    const double above = pixels[middle + i] - pivot;
    totals[middle + i + 1] = up = {up.sum + above, up.squares + above * above};
    if (i == middle) break;
    const double below = pixels[middle - i - 1] - pivot;
    totals[middle - i - 1] = down = {down.sum - below, down.squares - below * below};
  }

  std::span<const float> kept = pixels;
  while (true) {
    const double median = (double{kept[kept.size() / 2]} + kept[(kept.size() - 1) / 2]) / 2;
    const Moments* first = &totals[kept.data() - pixels.data()];
    const double mean = (first[kept.size()].sum - first->sum) / kept.size();
    const double square = (first[kept.size()].squares - first->squares) / kept.size();
    const double skew = mean - (median - pivot);
    const double sigma = std::sqrt(std::max(0.0, square - mean * mean));
    const std::span<const float> next(std::ranges::lower_bound(kept, median - 3 * sigma),
                                      std::ranges::upper_bound(kept, median + 3 * sigma));
    // A sky of few counts would clip down to one value and seem to have no noise.
    if (next.size() == kept.size() || next.empty() || next.front() == next.back()) {
      // The mode's estimate, 2.5 median - 1.5 mean, fails in a crowded cell.
      const double level = std::abs(skew) < 0.3 * sigma ? median - 1.5 * skew : median;
      return {static_cast<float>(level), static_cast<float>(sigma)};
    }
    kept = next;
  }
}

// Gives each missing cell the mean of its known neighbours, working outwards from the known cells.
void FillGaps(Image& mesh) {
  while (std::ranges::any_of(mesh.pixels(), [](float cell) { return std::isnan(cell); })) {
    const Image known = mesh;
    for (int y = 0; y < mesh.height(); ++y) {
      for (int x = 0; x < mesh.width(); ++x) {
        if (!std::isnan(known(x, y))) continue;
        double sum = 0;
        int count = 0;
        for (const float cell : {known.OrMissing(x - 1, y), known.OrMissing(x + 1, y),
                                 known.OrMissing(x, y - 1), known.OrMissing(x, y + 1)}) {
          if (std::isnan(cell)) continue;
          sum += cell;
          ++count;
        }
        if (count > 0) mesh(x, y) = sum / count;
      }
    }
  }
}

// The window narrows on both sides at a border, so that a gradient comes through unbent.
Image MedianFilter(const Image& mesh) {
  Image filtered = mesh;
  for (int y = 0; y < mesh.height(); ++y) {
    for (int x = 0; x < mesh.width(); ++x) {
      const int reach_x = std::min({1, x, mesh.width() - 1 - x});
      const int reach_y = std::min({1, y, mesh.height() - 1 - y});
      std::vector<float> window;
      for (int v = y - reach_y; v <= y + reach_y; ++v) {
        for (int u = x - reach_x; u <= x + reach_x; ++u) window.push_back(mesh(u, v));
      }
      filtered(x, y) = Median(window);
    }
  }
  return filtered;
}

}  // namespace

absl::StatusOr<Background> EstimateBackground(const Image& image) {
  const auto cells = [](int length) { return std::max(1, (length + kCellSide / 2) / kCellSide); };
  Image mesh(cells(image.width()), cells(image.height()), kMissing);
  Image sigmas = mesh;
  Image counts(mesh.width(), mesh.height());
  const auto left = [&](int64_t column) { return column * image.width() / mesh.width(); };
  const auto bottom = [&](int64_t row) { return row * image.height() / mesh.height(); };
  std::vector<float> pixels;
  std::vector<Moments> totals;
  for (int row = 0; row < mesh.height(); ++row) {
    for (int column = 0; column < mesh.width(); ++column) {
      pixels.clear();
      const int right = left(column + 1);
      for (int y = bottom(row); y < bottom(row + 1); ++y) {
        pixels.insert(pixels.end(), image.Row(y) + left(column), image.Row(y) + right);
      }
      EraseMissing(pixels);
      if (pixels.empty()) continue;
      const Cell cell = MeasureCell(pixels, totals);
      mesh(column, row) = cell.level;
      sigmas(column, row) = cell.sigma;
      counts(column, row) = pixels.size();
    }
  }

  const float fullest = std::ranges::max(counts.pixels());
  if (fullest == 0) return Invalid("every pixel is missing");
  std::vector<float> noise;
  for (size_t i = 0; i < mesh.pixels().size(); ++i) {
    if (counts.pixels()[i] < fullest / 2 || sigmas.pixels()[i] == 0) {
      mesh.pixels()[i] = kMissing;
    } else {
      noise.push_back(sigmas.pixels()[i]);
    }
  }
  if (noise.empty()) return Invalid("the frame is constant");
  FillGaps(mesh);
  return Background{{MedianFilter(mesh), image.width(), image.height()},
                    static_cast<float>(Median(noise))};
}

}  // namespace rbserve
