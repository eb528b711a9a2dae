#include "common/image/image.h"

#include <algorithm>
#include <iterator>
#include <numeric>

#include "absl/strings/str_cat.h"

namespace rbserve {

std::string SizeText(const Image& image) {
  return absl::StrCat(image.width(), "×", image.height());
}

Image Crop(const Image& image, Position centre, int size) {
  const int left = NearestIndex(centre.x) - size / 2;
  const int bottom = NearestIndex(centre.y) - size / 2;
  Image crop(size, size);
  for (int y = 0; y < size; ++y) {
    for (int x = 0; x < size; ++x) crop(x, y) = image.OrMissing(left + x, bottom + y);
  }
  return crop;
}

Image Patch(const Image& image, int left, int bottom, int side) {
  Image patch(side, side);
  for (int y = 0; y < side; ++y) {
    const int row = std::clamp(bottom + y, 0, image.height() - 1);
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
  std::vector<float> present;
  present.reserve(image.pixels().size());
  std::ranges::copy_if(image.pixels(), std::back_inserter(present),
                       [](float pixel) { return !std::isnan(pixel); });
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
