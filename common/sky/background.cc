#include "common/sky/background.h"

#include <algorithm>
#include <span>
#include <vector>

#include "common/base/statistics.h"
#include "common/base/status.h"
#include "hwy/contrib/sort/vqsort.h"

namespace rbserve {
namespace {

constexpr int kCellSide = 64;

struct Cell {
  float level = kMissing;
  float sigma = kMissing;
};

// Clips at 3 sigma around the median until nothing more goes.
Cell MeasureCell(std::vector<float>& pixels) {
  hwy::VQSort(pixels.data(), pixels.size(), hwy::SortAscending());
  std::span<const float> kept = pixels;
  while (true) {
    const double median = (double{kept[kept.size() / 2]} + kept[(kept.size() - 1) / 2]) / 2;
    double sum = 0;
    double squares = 0;
    for (const float pixel : kept) {
      sum += pixel - median;
      squares += (pixel - median) * (pixel - median);
    }
    const double skew = sum / kept.size();
    const double sigma = std::sqrt(std::max(0.0, squares / kept.size() - skew * skew));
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

// A natural cubic spline through `nodes`, which lie at the centres of equal parts of `out`.
// OpenCV's resize would go flat in the outer half cells, and leave a gradient there to detect.
void Spline(std::span<const float> nodes, std::span<float> out) {
  const int count = nodes.size();
  if (count == 1) {
    std::ranges::fill(out, nodes[0]);
    return;
  }
  // A sixth of the second derivative at each node, from the tridiagonal system.
  std::vector<double> bend(count);
  std::vector<double> factor(count);
  for (int i = 1; i < count - 1; ++i) {
    factor[i] = 1 / (4 - factor[i - 1]);
    bend[i] = (double{nodes[i + 1]} - 2.0 * nodes[i] + nodes[i - 1] - bend[i - 1]) * factor[i];
  }
  for (int i = count - 2; i > 0; --i) bend[i] -= factor[i] * bend[i + 1];

  const double step = static_cast<double>(count) / out.size();
  for (size_t at = 0; at < out.size(); ++at) {
    const double place = (at + 0.5) * step - 0.5;
    const int i = std::clamp(static_cast<int>(place), 0, count - 2);
    const double t = place - i;
    const double s = 1 - t;
    out[at] =
        s * nodes[i] + t * nodes[i + 1] + (s * s * s - s) * bend[i] + (t * t * t - t) * bend[i + 1];
  }
}

Image Interpolate(const Image& mesh, int width, int height) {
  Image tall(mesh.width(), height);
  std::vector<float> nodes(mesh.height());
  std::vector<float> column(height);
  for (int x = 0; x < mesh.width(); ++x) {
    for (int y = 0; y < mesh.height(); ++y) nodes[y] = mesh(x, y);
    Spline(nodes, column);
    for (int y = 0; y < height; ++y) tall(x, y) = column[y];
  }
  Image level(width, height);
  for (int y = 0; y < height; ++y) {
    Spline(std::span(&tall(0, y), tall.width()), std::span(&level(0, y), width));
  }
  return level;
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
  for (int row = 0; row < mesh.height(); ++row) {
    for (int column = 0; column < mesh.width(); ++column) {
      pixels.clear();
      const int right = left(column + 1);
      for (int y = bottom(row); y < bottom(row + 1); ++y) {
        for (int x = left(column); x < right; ++x) {
          if (!std::isnan(image(x, y))) pixels.push_back(image(x, y));
        }
      }
      if (pixels.empty()) continue;
      const Cell cell = MeasureCell(pixels);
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
  return Background{Interpolate(MedianFilter(mesh), image.width(), image.height()),
                    static_cast<float>(Median(noise))};
}

}  // namespace rbserve
