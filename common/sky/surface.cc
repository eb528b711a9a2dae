#include "common/sky/surface.h"

#include <algorithm>

namespace rbserve {
namespace {

// A sixth of the second derivative at each node, from the tridiagonal system.
std::vector<double> Bends(std::span<const float> nodes) {
  const int count = nodes.size();
  std::vector<double> bend(count);
  std::vector<double> factor(count);
  for (int i = 1; i < count - 1; ++i) {
    factor[i] = 1 / (4 - factor[i - 1]);
    bend[i] = (double{nodes[i + 1]} - 2.0 * nodes[i] + nodes[i - 1] - bend[i - 1]) * factor[i];
  }
  for (int i = count - 2; i > 0; --i) bend[i] -= factor[i] * bend[i + 1];
  return bend;
}

// Where a pixel lies among the nodes of one axis.
struct Span {
  Span(int pixel, int pixels, int nodes) {
    const double place = (pixel + 0.5) * nodes / pixels - 0.5;
    first = std::clamp(static_cast<int>(place), 0, std::max(nodes - 2, 0));
    second = std::min(first + 1, nodes - 1);
    const double t = place - first;
    const double s = 1 - t;
    share = t;
    first_bend = s * s * s - s;
    second_bend = t * t * t - t;
  }

  // The small terms are added first, so that a high level is rounded once.
  float At(float a, float b, float bend_a, float bend_b) const {
    return a + (share * (b - a) + first_bend * bend_a + second_bend * bend_b);
  }

  int first;
  int second;
  float share;
  float first_bend;
  float second_bend;
};

}  // namespace

Surface::Surface(const Image& mesh, int width, int height)
    : values_(width, mesh.height()), bends_(values_), height_(height) {
  for (int y = 0; y < mesh.height(); ++y) {
    const std::vector<double> bends = Bends({mesh.Row(y), static_cast<size_t>(mesh.width())});
    for (int x = 0; x < width; ++x) {
      const Span at(x, width, mesh.width());
      values_(x, y) =
          at.At(mesh(at.first, y), mesh(at.second, y), bends[at.first], bends[at.second]);
    }
  }
  std::vector<float> column(mesh.height());
  for (int x = 0; x < width; ++x) {
    for (int y = 0; y < mesh.height(); ++y) column[y] = values_(x, y);
    for (int y = 0; const double bend : Bends(column)) bends_(x, y++) = bend;
  }
}

float Surface::operator()(int x, int y) const {
  const Span at(y, height_, values_.height());
  return at.At(values_(x, at.first), values_(x, at.second), bends_(x, at.first),
               bends_(x, at.second));
}

void Surface::SubtractFrom(std::span<float> row, int y) const {
  const Span at(y, height_, values_.height());
  const float* a = values_.Row(at.first);
  const float* b = values_.Row(at.second);
  const float* bend_a = bends_.Row(at.first);
  const float* bend_b = bends_.Row(at.second);
  for (size_t x = 0; x < row.size(); ++x) row[x] -= at.At(a[x], b[x], bend_a[x], bend_b[x]);
}

}  // namespace rbserve
