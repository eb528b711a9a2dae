#pragma once

#include <cmath>
#include <cstddef>
#include <limits>
#include <string>
#include <vector>

namespace rbserve {

inline constexpr float kMissing = std::numeric_limits<float>::quiet_NaN();

inline float ZeroIfMissing(float pixel) { return std::isnan(pixel) ? 0 : pixel; }

// FITS pixels: x is the column, and the centre of the first pixel is 1, 1.
struct Position {
  double x = 0;
  double y = 0;
};

inline double Distance(Position a, Position b) {
  return std::sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

// The index, from 0, of the pixel that holds a FITS coordinate.
inline int NearestIndex(double coordinate) {
  return static_cast<int>(std::floor(coordinate - 0.5));
}

// Pixels with x fastest. Indices count from 0, and NaN is a missing pixel.
class Image {
 public:
  Image() = default;
  Image(int width, int height, float fill = 0)
      : width_(width), height_(height), pixels_(static_cast<size_t>(width) * height, fill) {}

  int width() const { return width_; }
  int height() const { return height_; }
  bool empty() const { return pixels_.empty(); }
  bool SameSize(const Image& other) const {
    return width_ == other.width_ && height_ == other.height_;
  }
  bool Contains(int x, int y) const { return x >= 0 && y >= 0 && x < width_ && y < height_; }

  float& operator()(int x, int y) { return pixels_[static_cast<size_t>(y) * width_ + x]; }
  float operator()(int x, int y) const { return pixels_[static_cast<size_t>(y) * width_ + x]; }
  const float* Row(int y) const { return &pixels_[static_cast<size_t>(y) * width_]; }
  // Missing where x, y is off the image.
  float OrMissing(int x, int y) const { return Contains(x, y) ? (*this)(x, y) : kMissing; }

  // Whether `at` is on a pixel. NaN is not.
  bool Holds(Position at) const {
    return at.x >= 0.5 && at.y >= 0.5 && at.x < width_ + 0.5 && at.y < height_ + 0.5;
  }
  // And on one that is not missing.
  bool Covers(Position at) const {
    return Holds(at) && !std::isnan((*this)(NearestIndex(at.x), NearestIndex(at.y)));
  }

  // Callers must keep the length.
  std::vector<float>& pixels() { return pixels_; }
  const std::vector<float>& pixels() const { return pixels_; }

 private:
  int width_ = 0;
  int height_ = 0;
  std::vector<float> pixels_;
};

// Such as "512×500".
std::string SizeText(const Image& image);

// Where a stamp's source lies, unless its position is given.
inline Position Middle(const Image& stamp) {
  const int x = stamp.width() / 2 + 1;
  const int y = stamp.height() / 2 + 1;
  return {1.0 * x, 1.0 * y};
}

// The square of `size` whose Middle is the pixel nearest `centre`. Pixels off `image` are missing.
Image Crop(const Image& image, Position centre, int size);

// The square of `side` whose first pixel is `left`, `bottom`. Off `image`, its edge repeats.
Image Patch(const Image& image, int left, int bottom, int side);

inline constexpr int kOrientations = 8;
inline constexpr int kDiagonalReflection = 4;

// One of the flips and turns of a square image. Orientation 0 leaves it as it is.
Image Orient(const Image& square, int orientation);

Image Negated(Image image);

std::vector<float> PresentPixels(const Image& image);

// Whether no two pixels differ, apart from the missing ones.
bool IsConstant(const Image& image);

double Sum(const Image& image);
// Scaled to a sum of 1.
Image Normalised(Image image);

}  // namespace rbserve
