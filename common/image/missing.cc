#include "common/image/missing.h"

#include <algorithm>
#include <map>
#include <vector>

#include "common/base/vectorised.h"
#include "common/image/sky_statistics.h"

namespace rbserve {
namespace {

// A strip is a run of zeros from an edge that chance would give less than once in a million.
constexpr double kChance = 1e-6;
constexpr int kShortestStrip = 4;
// Long enough even for integer noise of one count.
constexpr int kSureStrip = 16;

// The pixels in runs that go inwards from an edge and hold at least `shortest` zeros.
std::vector<bool> FindStrips(const Image& image, int shortest) {
  const std::vector<float>& pixels = image.pixels();
  std::vector<bool> in_strip(pixels.size());
  const auto follow = [&](ptrdiff_t start, ptrdiff_t step, int length) {
    int run = 0;
    int zeros = 0;
    for (; run < length; ++run) {
      const float pixel = pixels[start + run * step];
      if (pixel != 0 && !std::isnan(pixel)) break;
      zeros += pixel == 0;
    }
    if (zeros < shortest) return;
    for (int i = 0; i < run; ++i) in_strip[start + i * step] = true;
  };
  const ptrdiff_t width = image.width();
  const ptrdiff_t height = image.height();
  for (ptrdiff_t y = 0; y < height; ++y) {
    follow(y * width, 1, width);
    follow(y * width + width - 1, -1, width);
  }
  for (ptrdiff_t x = 0; x < width; ++x) {
    follow(x, width, height);
    follow((height - 1) * width + x, -width, height);
  }
  return in_strip;
}

// How often the data themselves are zero. 1 if there are too few to say.
double ShareOfZeros(const Image& image) {
  const std::vector<bool> in_strip = FindStrips(image, kSureStrip);
  double data = 0;
  double zeros = 0;
  for (size_t i = 0; i < in_strip.size(); ++i) {
    if (in_strip[i] || std::isnan(image.pixels()[i])) continue;
    ++data;
    zeros += image.pixels()[i] == 0;
  }
  return data < 100 ? 1 : zeros / data;
}

// Whether a strip could start anywhere. This spares most images a look at every pixel.
bool HasZeroAtEdge(const Image& image) {
  const auto could = [](float pixel) { return pixel == 0 || std::isnan(pixel); };
  for (int y = 0; y < image.height(); ++y) {
    const float* row = image.Row(y);
    const bool outer = y == 0 || y == image.height() - 1;
    if (outer ? std::any_of(row, row + image.width(), could)
              : could(row[0]) || could(row[image.width() - 1])) {
      return std::ranges::count(image.pixels(), 0.0F) >= kShortestStrip;
    }
  }
  return false;
}

void MarkZeroStrips(Image& image) {
  if (image.empty() || !HasZeroAtEdge(image)) return;
  const double share = ShareOfZeros(image);
  // Zero is the sky itself in photon counts, and in clipped or noiseless data.
  if (share > 0.45) return;
  const int by_chance = std::ceil(std::log(kChance) / std::log(std::max(share, kChance)));
  const std::vector<bool> in_strip =
      FindStrips(image, std::clamp(by_chance, kShortestStrip, kSureStrip));

  // Zeros that touch a strip belong to it, such as the short rows at the tip of a wedge.
  std::vector<std::pair<int, int>> pending;
  for (size_t i = 0; i < in_strip.size(); ++i) {
    if (in_strip[i]) pending.emplace_back(i % image.width(), i / image.width());
    while (!pending.empty()) {
      const auto [x, y] = pending.back();
      pending.pop_back();
      if (image.OrMissing(x, y) != 0) continue;
      image(x, y) = kMissing;
      pending.insert(pending.end(), {{x - 1, y}, {x + 1, y}, {x, y - 1}, {x, y + 1}});
    }
  }
}

RB_VECTORISED void MarkFills(Image& image) {
  for (float& pixel : image.pixels()) {
    const bool fill = (std::abs(pixel) >= std::numeric_limits<float>::max()) |
                      (pixel == kHotpantsFill) | (pixel == kAtlasFill);
    pixel = fill ? kMissing : pixel;
  }
}

RB_VECTORISED bool AnyMissing(const std::vector<float>& pixels) {
  int missing = 0;
  for (const float pixel : pixels) missing |= std::isnan(pixel);
  return missing != 0;
}

}  // namespace

void MarkMissing(Image& image) {
  MarkFills(image);
  MarkZeroStrips(image);
}

void MarkZeroHoles(Image& frame) {
  const std::vector<float>& pixels = frame.pixels();
  const size_t zeros = std::ranges::count(pixels, 0.0F);
  if (zeros == 0 || pixels.size() < 1000 || zeros > 0.45 * pixels.size()) return;
  const double noise = SampleSky(frame).noise;
  if (noise == 0) return;
  // A run's first zero says how often the data themselves are 0.
  double starts = 0;
  for (size_t i = 1; i < pixels.size(); ++i) starts += pixels[i] == 0 && pixels[i - 1] != 0;
  // There are about 4.06^n connected shapes of n pixels.
  const double growth = 4.06 * std::max(starts, 1.0) / (pixels.size() - zeros);
  const double too_many =
      growth < 1 ? std::log(kChance / pixels.size()) / std::log(growth) : HUGE_VAL;

  std::vector<bool> seen(pixels.size());
  std::vector<std::pair<int, int>> hole;
  std::vector<float> rim;
  for (size_t start = 0; start < pixels.size(); ++start) {
    if (pixels[start] != 0 || seen[start]) continue;
    seen[start] = true;
    hole = {{start % frame.width(), start / frame.width()}};
    rim.clear();
    for (size_t next = 0; next < hole.size(); ++next) {
      for (const auto& [dx, dy] : {std::pair{-1, 0}, {1, 0}, {0, -1}, {0, 1}}) {
        const int x = hole[next].first + dx;
        const int y = hole[next].second + dy;
        const float pixel = frame.OrMissing(x, y);
        if (pixel != 0) {
          if (!std::isnan(pixel)) rim.push_back(pixel);
        } else if (auto visited = seen[static_cast<size_t>(y) * frame.width() + x]; !visited) {
          visited = true;
          hole.emplace_back(x, y);
        }
      }
    }
    const size_t high = std::ranges::count_if(rim, [&](float one) { return one > 5 * noise; });
    if (hole.size() < too_many && 4 * high <= 3 * rim.size()) continue;
    for (const auto& [x, y] : hole) frame(x, y) = kMissing;
  }
}

void EraseMissing(std::vector<float>& pixels) {
  if (AnyMissing(pixels)) std::erase_if(pixels, [](float pixel) { return std::isnan(pixel); });
}

Image MissingWhere(Image image, const Image& other) {
  for (size_t i = 0; i < image.pixels().size(); ++i) {
    if (std::isnan(other.pixels()[i])) image.pixels()[i] = kMissing;
  }
  return image;
}

void MarkFlatEdges(Image& frame) {
  std::map<float, int> counts;
  for (int y = 0; y < frame.height(); ++y) {
    const bool outer_row = y == 0 || y == frame.height() - 1;
    for (int x = 0; x < frame.width(); x += outer_row ? 1 : std::max(frame.width() - 1, 1)) {
      if (!std::isnan(frame(x, y))) ++counts[frame(x, y)];
    }
  }
  const auto commonest = std::ranges::max_element(counts, {}, [](auto& one) { return one.second; });
  if (commonest == counts.end() || commonest->second < 2 * kSureStrip) return;
  const float fill = commonest->first;
  // It is then the sky itself, in a frame that has no noise or has lost it to rounding.
  if (std::ranges::count(frame.pixels(), fill) > 0.6 * frame.pixels().size()) return;
  Image shifted = frame;
  for (float& pixel : shifted.pixels()) pixel -= fill;
  MarkZeroStrips(shifted);
  frame = MissingWhere(std::move(frame), shifted);
}

}  // namespace rbserve
