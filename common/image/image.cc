#include "common/image/image.h"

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

Image Orient(const Image& square, int orientation) {
  const int last = square.width() - 1;
  Image oriented(square.width(), square.width());
  for (int y = 0; y <= last; ++y) {
    for (int x = 0; x <= last; ++x) {
      const int u = orientation & 1 ? last - x : x;
      const int v = orientation & 2 ? last - y : y;
      oriented(x, y) = orientation & 4 ? square(v, u) : square(u, v);
    }
  }
  return oriented;
}

Image Negated(Image image) {
  for (float& pixel : image.pixels()) pixel = -pixel;
  return image;
}

}  // namespace rbserve
