#include "common/image/image.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "common/image/missing.h"

namespace rbserve {

std::string SizeText(const Image& image) {
  return absl::StrCat(image.width(), "×", image.height());
}

Image Crop(const Image& image, Position centre, int size) {
  const int left = NearestIndex(centre.x) - size / 2;
  const int bottom = NearestIndex(centre.y) - size / 2;
  Image crop(size, size, kMissing);
  const int first = std::max(left, 0);
  const int width = std::min(left + size, image.width()) - first;
  for (int y = std::max(bottom, 0); width > 0 && y < std::min(bottom + size, image.height()); ++y) {
    std::copy_n(image.Row(y) + first, width, &crop(first - left, y - bottom));
  }
  return crop;
}

Image Patch(const Image& image, int left, int bottom, int side) {
  Image patch(side, side);
  for (int y = 0; y < side; ++y) {
    const int row = std::clamp(bottom + y, 0, image.height() - 1);
    if (left >= 0 && left + side <= image.width()) {
      std::copy_n(image.Row(row) + left, side, &patch(0, y));
      continue;
    }
    for (int x = 0; x < side; ++x) {
      patch(x, y) = image(std::clamp(left + x, 0, image.width() - 1), row);
    }
  }
  return patch;
}

Image Orient(const Image& square, int orientation) {
  const int last = square.width() - 1;
  Image oriented(square.width(), square.width());
  for (int y = 0; y <= last; ++y) {
    for (int x = 0; x <= last; ++x) {
      const int u = orientation & 1 ? last - x : x;
      const int v = orientation & 2 ? last - y : y;
      oriented(x, y) = orientation & kDiagonalReflection ? square(v, u) : square(u, v);
    }
  }
  return oriented;
}

Image Negated(Image image) {
  for (float& pixel : image.pixels()) pixel = -pixel;
  return image;
}

std::vector<float> PresentPixels(const Image& image) {
  std::vector<float> present = image.pixels();
  EraseMissing(present);
  return present;
}

bool IsConstant(const Image& image) {
  const std::vector<float>& pixels = image.pixels();
  const auto first = std::ranges::find_if(pixels, [](float pixel) { return !std::isnan(pixel); });
  return std::none_of(first, pixels.end(), [&](float p) { return p < *first || p > *first; });
}

double Sum(const Image& image) {
  return std::accumulate(image.pixels().begin(), image.pixels().end(), 0.0);
}

Image Normalised(Image image) {
  const double sum = Sum(image);
  for (float& pixel : image.pixels()) pixel /= sum;
  return image;
}

}  // namespace rbserve
